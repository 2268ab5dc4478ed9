package toolchain

import (
	"context"
	"debug/macho"
	"fmt"
	"path/filepath"
	"strings"

	"dagger/kiln/images"
	"dagger/kiln/internal/files"
	"dagger/kiln/internal/proc"
)

// useLLVMForMacOS selects the macos-cc wrapper script from extras/, which passes the target to zig or clang.
func (t *Tools) useLLVMForMacOS() {
	t.binutils = t.bin("llvm-")
	t.CC = t.bin("macos-cc")
	t.CXX = t.bin("macos-c++")
	// With an SDK these variables are set but empty, to clear values from an earlier `kiln toolchain` in the same
	// shell.
	t.env = append(t.env, "MACOS_LIBC="+t.addon(images.MacOSHeaders), "MACOS_LIBCXX="+t.addon(images.MacOSLibCXX))
	// This directory does not exist, so CMake finds libraries and headers only in an SDK.
	t.Roots = []string{filepath.Join(t.Prefix, "macos")}
	t.Options = []string{
		"-DCMAKE_SYSTEM_NAME=Darwin", "-DCMAKE_SYSTEM_PROCESSOR=arm64", "-DCMAKE_AR=" + t.binutils + "ar",
		"-DCMAKE_RANLIB=" + t.binutils + "ranlib", "-DCMAKE_INSTALL_NAME_TOOL=" + t.binutils + "install-name-tool",
	}
}

func (p Packages) addMacOSCompilers() error {
	if err := p.addScript(p.bin("macos-cc"), "macos-cc.sh"); err != nil {
		return err
	}
	return files.Symlink("macos-cc", p.bin("macos-c++"))
}

// addLibCXXStub writes a linker stub that has the symbols of conda-forge's libc++ and the install name of the libc++ in
// macOS.
func (p Packages) addLibCXXStub() error {
	library, err := macho.Open(filepath.Join(p.Prefix, "lib", "libc++.1.dylib"))
	if err != nil {
		return err
	}
	defer library.Close()
	var names []string
	for _, symbol := range library.Symtab.Syms[library.Dysymtab.Iextdefsym:][:library.Dysymtab.Nextdefsym] {
		names = append(names, symbol.Name)
	}
	stub := fmt.Appendf(p.extra("head.tbd"), "    symbols: [ %s ]\n...\n", strings.Join(names, ", "))
	if err := files.Write(filepath.Join(p.Prefix, "stubs", "libc++.tbd"), stub); err != nil {
		return err
	}
	// zig resolves -lc++ to its bundled libc++, so zig needs the stub under another name.
	return files.Write(filepath.Join(p.Prefix, "lib", "libmacos-cxx.tbd"), stub)
}

// addAvailabilityCheck builds the part of clang's runtime library that the Metal backend needs. Apple ships that
// library in Xcode, not in the SDK.
func (p Packages) addAvailabilityCheck(ctx context.Context) error {
	run := func(args ...string) (string, error) { return proc.Command{Args: args, Env: []string{}}.Output(ctx) }
	resources, err := run(p.bin("clang"), "-print-resource-dir")
	if err != nil {
		return err
	}
	dir := filepath.Join(resources, "lib", "darwin")
	source := filepath.Join(dir, "availability.c")
	object := filepath.Join(dir, "availability.o")
	if err := files.Write(source, p.extra("availability.c")); err != nil {
		return err
	}
	_, err = run(p.bin("clang"), "--target=arm64-apple-macos11", "-O2", "-fvisibility=hidden",
		"-c", source, "-o", object)
	if err != nil {
		return err
	}
	_, err = run(p.bin("llvm-ar"), "qcsD", filepath.Join(dir, "libclang_rt.osx.a"), object)
	return err
}
