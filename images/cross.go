package images

import "slices"

// Arm64 compiles for Linux on 64-bit Arm. conda-forge's oldest such cross compiler is GCC 14.
var Arm64 = Toolchain{
	Name:  "arm64",
	Specs: slices.Concat(BuildTools.Specs, []string{"gcc_linux-aarch64=14", "gxx_linux-aarch64=14", "sysroot_linux-aarch64=2.28"}),
}

// Libraries of the target, for Arm64 to link.
var (
	Arm64OpenSSL  = Toolchain{Name: "arm64-openssl", Platform: "linux-aarch64", Specs: []string{"openssl=3"}}
	Arm64OpenBLAS = Toolchain{Name: "arm64-openblas", Platform: "linux-aarch64", Specs: []string{"openblas"}}
)

// BuilderGCC compiles the generators that a cross build runs on the builder, whose base image has no compiler.
var BuilderGCC = Toolchain{
	Name: "builder-gcc", Specs: []string{"gcc_linux-64=12", "gxx_linux-64=12", "sysroot_linux-64=2.28"},
}

// Zig serves only to reproduce a manifest that records it. Its Mach-O linker fails on ordinary C++.
var Zig = Toolchain{Name: "zig", Specs: slices.Concat(BuildTools.Specs, []string{"zig=0.15.2", "llvm-tools=20"})}

// MacOSLibCXX has the headers and the symbols of the libc++ in macOS 14, for a build with no SDK. A static libc++
// would be linked into each binary, and then one library could not catch another's exceptions.
var MacOSLibCXX = Toolchain{Name: "macos-libcxx", Platform: MacOSPlatform, Specs: []string{"libcxx=16"}}

// Clang compiles for macOS, against the user's SDK or else MacOSHeaders and MacOSLibCXX.
var Clang = Toolchain{Name: "clang", Specs: slices.Concat(BuildTools.Specs, []string{"clangxx=21", "lld=21", "llvm-tools=21"})}
