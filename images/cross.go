package images

import "slices"

// Arm64 cross-compiles for Linux on 64-bit Arm. GCC 14 is conda-forge's oldest cross compiler for that target.
var Arm64 = Toolchain{
	Name:     "arm64",
	NewerGCC: true,
	Cross:    Cross{Processor: "aarch64", Triple: "aarch64-conda-linux-gnu"},
	Specs: slices.Concat(BuildTools.Specs, []string{
		"gcc_linux-aarch64=14", "gxx_linux-aarch64=14", "sysroot_linux-aarch64=2.28",
	}),
}

// The target libraries that a build with the Arm64 toolchain links.
var (
	Arm64OpenSSL  = Toolchain{Name: "arm64-openssl", Platform: "linux-aarch64", Specs: []string{"openssl=3"}}
	Arm64OpenBLAS = Toolchain{Name: "arm64-openblas", Platform: "linux-aarch64", Specs: []string{"openblas"}}
)

// BuilderGCC compiles the code generators that a cross build runs on the builder. The base image has no compiler.
var BuilderGCC = Toolchain{
	Name: "builder-gcc", Role: BuilderCompilers,
	Specs: []string{"gcc_linux-64=12", "gxx_linux-64=12", "sysroot_linux-64=2.28"},
}

// MacOSLibCXX provides the headers and symbols of the libc++ in macOS 14, for builds without an SDK. A static libc++
// would not do: each binary would get a copy, and one library could not catch another library's exceptions.
var MacOSLibCXX = Toolchain{
	Name: "macos-libcxx", Role: MacOSCXXLibrary, Platform: MacOSPlatform, Specs: []string{"libcxx=16"},
}

// Clang cross-compiles for macOS. It uses the user's SDK, or MacOSHeaders and MacOSLibCXX if there is no SDK.
var Clang = Toolchain{
	Name:       "clang",
	AppleArchs: []string{"arm64"},
	HasOtool:   true,
	Specs:      slices.Concat(BuildTools.Specs, []string{"clangxx=21", "lld=21", "llvm-tools=21"}),
}

// ClangUniversal is Clang with a runtime library for both of macOS's processors, and UniversalLibCXX is MacOSLibCXX for
// both processors. They are separate locks so that the outputs for darwin/arm64 keep their bytes.
var (
	ClangUniversal  = Toolchain{Name: "clang-universal", AppleArchs: []string{"x86_64", "arm64"}, Specs: Clang.Specs}
	UniversalLibCXX = Toolchain{
		Name: "universal-libcxx", Role: MacOSCXXLibrary, Platform: "osx-64", Specs: MacOSLibCXX.Specs,
	}
)

// withSources adds zig to clang, for its copies of libc++ and musl. conda-forge has no build of either library for
// these targets.
var withSources = slices.Concat(Clang.Specs, MacOSHeaders.Specs)

// Windows cross-compiles for MinGW-w64 on the UCRT. The compiler is clang, because GCC misaligns AVX values on the
// stack of 64-bit Windows.
var Windows = Toolchain{
	Name:   "windows",
	Target: "x86_64-w64-windows-gnu",
	Specs: slices.Concat(withSources, []string{
		"m2w64-sysroot_win-64=12", "libgcc-devel_win-64=15", "libvulkan-headers",
	}),
}

// The cross compilers for Linux with musl.
var (
	MuslAMD64 = Toolchain{Name: "musl-amd64", Target: "x86_64-unknown-linux-musl", Specs: withSources}
	MuslArm64 = Toolchain{
		Name:   "musl-arm64",
		Target: "aarch64-unknown-linux-musl",
		Specs:  slices.Concat(withSources, []string{"compiler-rt21_linux-aarch64"}),
	}
)
