package toolchain

import (
	"bytes"
	"context"
	"debug/macho"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"dagger/kiln/images"
	"dagger/kiln/internal/files"
	"dagger/kiln/internal/proc"
)

// useLLVMForMacOS uses one of the two scripts in extras/, which name the target to zig or to clang.
func (t *Tools) useLLVMForMacOS() {
	t.binutils = t.bin("llvm-")
	t.CC, t.CXX = t.bin("macos-cc"), t.bin("macos-c++")
	// Empty with an SDK, so that values from an earlier `kiln toolchain` in the same shell do not stay.
	t.env = append(t.env, "MACOS_LIBC="+t.addon(images.MacOSHeaders), "MACOS_LIBCXX="+t.addon(images.MacOSLibCXX))
	// It does not exist, so nothing is found but in an SDK.
	t.Roots = []string{filepath.Join(t.Prefix, "macos")}
	t.Options = []string{
		"-DCMAKE_SYSTEM_NAME=Darwin", "-DCMAKE_SYSTEM_PROCESSOR=arm64", "-DCMAKE_AR=" + t.binutils + "ar",
		"-DCMAKE_RANLIB=" + t.binutils + "ranlib", "-DCMAKE_INSTALL_NAME_TOOL=" + t.binutils + "install-name-tool",
	}
}

func (p Packages) addMacOSCompilers() error {
	return errors.Join(files.Create(p.bin("macos-cc"), bytes.NewReader(p.extra("macos-cc.sh")), 0o755), files.Symlink("macos-cc", p.bin("macos-c++")))
}

// addLibCXXStub lists the symbols of conda-forge's libc++ under the name of the one that every Mac has.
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
	// zig takes -lc++ to mean its own library, so it needs the stub under another name.
	return errors.Join(
		files.Write(filepath.Join(p.Prefix, "stubs", "libc++.tbd"), stub),
		files.Write(filepath.Join(p.Prefix, "lib", "libmacos-cxx.tbd"), stub),
	)
}

// addAvailabilityCheck builds the part of clang's runtime that Metal's code needs. It is in Xcode, and not in the SDK.
func (p Packages) addAvailabilityCheck(ctx context.Context) error {
	run := func(args ...string) (string, error) { return proc.Command{Args: args, Env: []string{}}.Output(ctx) }
	resources, err := run(p.bin("clang"), "-print-resource-dir")
	if err != nil {
		return err
	}
	dir := filepath.Join(resources, "lib", "darwin")
	source, object := filepath.Join(dir, "availability.c"), filepath.Join(dir, "availability.o")
	if err := files.Write(source, p.extra("availability.c")); err != nil {
		return err
	}
	if _, err := run(p.bin("clang"), "--target=arm64-apple-macos11", "-O2", "-fvisibility=hidden", "-c", source, "-o", object); err != nil {
		return err
	}
	_, err = run(p.bin("llvm-ar"), "qcsD", filepath.Join(dir, "libclang_rt.osx.a"), object)
	return err
}
