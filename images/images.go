// Package images holds kiln's toolchains as data: one base image, and one package lock for each toolchain.
package images

// Base is the image that every Dagger container starts from. kiln needs only micromamba and a shell from the image.
const Base = "mambaorg/micromamba:2.3.3@sha256:800e7ade3ffe29c9a9ac2026163131495f8197c3852e572c5835beb4e8a33cd6"

// MacOSPlatform is conda's name for darwin/arm64.
const MacOSPlatform = "osx-arm64"

// Toolchain is a set of conda-forge packages. `make lock` solves Specs into locks/<Name>.json.
type Toolchain struct {
	Name  string
	Specs []string
	// Platform is conda's name for the platform of the packages. Empty means linux-64, the builder's platform.
	Platform string
	// Bare omits dependencies from the lock, which then has only the packages that Specs names.
	Bare bool
	// Role says what kiln takes from the lock.
	Role Role
	// NewerGCC says that the GCC is newer than 12. kiln restricts it to the symbols of GCC 12's libstdc++.
	NewerGCC bool
	// AppleArchs is set for a clang that cross-compiles for macOS. It lists the processors of the runtime library that
	// kiln builds, as Apple's tools name them.
	AppleArchs []string
	// HasOtool says that kiln adds an otool, for the tool that repairs wheels.
	HasOtool bool
	// CUDAVersion is the value of --cuda-version that selects this toolchain.
	CUDAVersion string
	// CUDAArchs is the output of `nvcc --list-gpu-code`. It lets kiln reject an unsupported architecture before
	// downloading the toolkit.
	CUDAArchs []int
	// Cross is set for a GCC that cross-compiles for Linux.
	Cross Cross
	// Target is the triple of a clang whose sysroot and C++ library kiln builds as it installs the lock.
	Target string
}

// Role is the part that a lock has in a toolchain.
type Role int

// The roles. A build links nothing from an add-on with any other role than the default.
const (
	// DefaultRole is for the target's compilers, and for libraries, headers and generators that a build may use.
	DefaultRole Role = iota
	// OnlyBuildTools is for CMake, Ninja and ccache beside the system's compilers.
	OnlyBuildTools
	// BuilderCompilers is for a GCC that compiles the programs which a cross build runs.
	BuilderCompilers
	// MacOSCLibrary and MacOSCXXLibrary are for the headers and linker stubs that replace Apple's SDK.
	MacOSCLibrary
	MacOSCXXLibrary
	// ShellPrograms is for programs that only a user who works in the toolchain runs.
	ShellPrograms
)

// Cross is the target of a cross compiler.
type Cross struct {
	// Processor is the processor's name in CMake and in the names of conda's packages.
	Processor string
	// Triple is the prefix of the compilers' names.
	Triple string
}

// All lists every toolchain that has a lock.
var All = append([]Toolchain{
	Bootstrap, Git, CPU, CUDA12, CUDA13, BuildTools, Arm64, BuilderGCC, Clang,
	Vulkan, OpenCL, OpenBLAS, MKL, SYCL, Arm64OpenSSL, Arm64OpenBLAS, MacOSLibCXX,
	ClangUniversal, UniversalLibCXX, Windows, MuslAMD64, MuslArm64,
	WheelGCC, WheelTools, MacOSWheelTools, MacOSOpenMP, MacOSHeaders, NUMA,
	SGLangRuntime, SGLangCUDA12, SGLangCUDA13, PkgConfig, ShellTools, WheelBLAS, Manylinux, BindingBackends, Node,
}, pythonToolchains()...)

// Find returns the toolchain with the given name, and whether it exists.
func Find(name string) (Toolchain, bool) {
	for _, toolchain := range All {
		if toolchain.Name == name {
			return toolchain, true
		}
	}
	return Toolchain{}, false
}

// The minimum versions of glibc and libstdc++ for the output of a locked Linux toolchain. The libstdc++ is GCC 12's.
const (
	Glibc   = "2.28"
	GLIBCXX = "3.4.30"
)

// The minimum versions of the other systems. Musl is the version in zig's sources.
const (
	Musl           = "1.2.5"
	WindowsVersion = "10"
)

// PkgConfig is used by the audit. It does not affect the output.
var PkgConfig = Toolchain{Name: "pkgconf", Specs: []string{"pkgconf"}}

// ShellTools is what `kiln toolchain` adds, so that a Makefile works in a bare container. No build has it.
var ShellTools = Toolchain{
	Name: "shell-tools", Role: ShellPrograms, Specs: []string{"make", "pkgconf", "libstdcxx", "libgomp"},
}

// Bootstrap compiles cmd/kiln on a Dagger engine that is not x86-64. It does not affect the output.
var Bootstrap = Toolchain{Name: "bootstrap", Specs: []string{"go-nocgo=1.26", "git"}}

// Git fetches sources under Dagger. It does not affect the output.
var Git = Toolchain{Name: "git", Specs: []string{"git"}}

// CPU stays on GCC 12 so that its archives link with the g++ of Debian 12 and Ubuntu 22.04.
var CPU = Toolchain{
	Name: "cpu",
	Specs: []string{
		"gcc_linux-64=12", "gxx_linux-64=12", "sysroot_linux-64=2.28",
		"cmake", "ninja", "ccache", "openssl=3",
	},
}
