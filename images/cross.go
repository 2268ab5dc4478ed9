package images

import "slices"

// Arm64 cross-compiles for Linux on 64-bit Arm. GCC 14 is conda-forge's oldest cross compiler for that target.
var Arm64 = Toolchain{
	Name:  "arm64",
	Cross: Cross{Processor: "aarch64", Triple: "aarch64-conda-linux-gnu"},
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
	Name: "builder-gcc", Specs: []string{"gcc_linux-64=12", "gxx_linux-64=12", "sysroot_linux-64=2.28"},
}

// Zig is kept only to reproduce manifests that record it. Zig's Mach-O linker fails on ordinary C++.
var Zig = Toolchain{Name: "zig", Specs: slices.Concat(BuildTools.Specs, []string{"zig=0.15.2", "llvm-tools=20"})}

// MacOSLibCXX provides the headers and symbols of the libc++ in macOS 14, for builds without an SDK. A static libc++
// would not do: each binary would get a copy, and one library could not catch another library's exceptions.
var MacOSLibCXX = Toolchain{Name: "macos-libcxx", Platform: MacOSPlatform, Specs: []string{"libcxx=16"}}

// Clang cross-compiles for macOS. It uses the user's SDK, or MacOSHeaders and MacOSLibCXX if there is no SDK.
var Clang = Toolchain{
	Name:  "clang",
	Specs: slices.Concat(BuildTools.Specs, []string{"clangxx=21", "lld=21", "llvm-tools=21"}),
}
