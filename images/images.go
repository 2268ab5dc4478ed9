// Package images holds kiln's toolchains as data: one base image, and one package lock for each toolchain.
package images

import "slices"

// Base is the image that every Dagger container starts from. Kiln needs only micromamba and a shell from it.
const Base = "mambaorg/micromamba:2.3.3@sha256:800e7ade3ffe29c9a9ac2026163131495f8197c3852e572c5835beb4e8a33cd6"

// MacOSPlatform is conda's name for darwin/arm64.
const MacOSPlatform = "osx-arm64"

// Toolchain is a set of conda-forge packages. `make lock` solves Specs into locks/<Name>.json.
type Toolchain struct {
	Name  string
	Specs []string
	// Platform is conda's name for what the packages are built for, if that is not the builder's linux-64.
	Platform string
	// Bare leaves out of the lock whatever the Specs do not name themselves.
	Bare bool
	// CUDAVersion is the value of --cuda-version that selects this toolchain.
	CUDAVersion string
	// CUDAArchs is what `nvcc --list-gpu-code` prints, so that a wrong one is refused before the download.
	CUDAArchs []int
}

// All lists every toolchain that has a lock.
var All = append([]Toolchain{
	Bootstrap, CPU, CUDA12, CUDA13, BuildTools, Arm64, BuilderGCC, Zig, Clang,
	Vulkan, OpenCL, OpenBLAS, MKL, SYCL, Arm64OpenSSL, Arm64OpenBLAS, MacOSLibCXX,
	WheelGCC, WheelTools, MacOSWheelTools, MacOSOpenMP, MacOSHeaders, NUMA, SGLangRuntime, SGLangCUDA12, SGLangCUDA13, PkgConfig,
	WheelBLAS, Manylinux,
}, pythonToolchains()...)

// Find returns the toolchain of that name, if there is one.
func Find(name string) (Toolchain, bool) {
	if i := slices.IndexFunc(All, func(t Toolchain) bool { return t.Name == name }); i >= 0 {
		return All[i], true
	}
	return Toolchain{}, false
}

// The oldest glibc and libstdc++, which is GCC 12's, that the output of a locked toolchain for Linux needs.
const (
	Glibc   = "2.28"
	GLIBCXX = "3.4.30"
)

// PkgConfig serves the audit. Nothing from it reaches an output.
var PkgConfig = Toolchain{Name: "pkgconf", Specs: []string{"pkgconf"}}

// Bootstrap compiles cmd/kiln and fetches sources under Dagger. Nothing from it reaches an output.
var Bootstrap = Toolchain{Name: "bootstrap", Specs: []string{"go-nocgo=1.26", "git"}}

// CPU stays on GCC 12 so that its archives link with the g++ of Debian 12 and Ubuntu 22.04.
var CPU = Toolchain{
	Name: "cpu",
	Specs: []string{
		"gcc_linux-64=12", "gxx_linux-64=12", "sysroot_linux-64=2.28",
		"cmake", "ninja", "ccache", "openssl=3",
	},
}
