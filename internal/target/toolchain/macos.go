package toolchain

import (
	"bytes"
	"context"
	"debug/macho"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/images"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
	"dagger/kiln/internal/target/platform"
)

// MacOSArchs returns the platform's processors in Apple's spelling. It returns nil for darwin/arm64, whose cache keys
// are older than Spec.MacOSArchs.
func MacOSArchs(target *platform.Platform) []string {
	if slices.Equal(target.AppleArchs, platform.DarwinArm64.AppleArchs) {
		return nil
	}
	return target.AppleArchs
}

func (s Spec) macOSArchs() []string {
	if s.MacOSArchs == nil {
		return platform.DarwinArm64.AppleArchs
	}
	return s.MacOSArchs
}

// useLLVMForMacOS selects the macos-cc wrapper script from extras/, which passes the target to clang.
func (t *Tools) useLLVMForMacOS(s Spec) {
	t.binutils = t.bin("llvm-")
	t.CC = t.bin("macos-cc")
	t.CXX = t.bin("macos-c++")
	// With an SDK these variables are set but empty, to clear values from an earlier `kiln toolchain` in the same
	// shell.
	t.env = append(t.env, "MACOS_LIBC="+t.addon(images.MacOSCLibrary), "MACOS_LIBCXX="+t.addon(images.MacOSCXXLibrary))
	t.env = append(t.env, "MACOS_ARCHS="+strings.Join(s.MacOSArchs, " ")) // likewise for darwin/arm64
	// This directory does not exist, so CMake finds libraries and headers only in an SDK.
	t.Roots = []string{filepath.Join(t.Prefix, "macos")}
	t.Options = []string{
		"-DCMAKE_SYSTEM_NAME=Darwin", "-DCMAKE_SYSTEM_PROCESSOR=" + s.macOSArchs()[0],
		"-DCMAKE_AR=" + t.binutils + "ar", "-DCMAKE_RANLIB=" + t.binutils + "ranlib",
		"-DCMAKE_INSTALL_NAME_TOOL=" + t.binutils + "install-name-tool",
	}
}

// checkAvailability makes it an error to use, outside `if (__builtin_available(...))`, a function that is newer than
// the minimum version. clang would only warn, and an older macOS would then call a null pointer.
const checkAvailability = "-Werror=unguarded-availability-new"

// addAppleTools adds what a build for macOS would take from Xcode.
func (p Packages) addAppleTools(ctx context.Context) error {
	facts := p.facts()
	script := strings.NewReplacer("@ARCH@", facts.AppleArchs[0], "@CHECK_AVAILABILITY@", checkAvailability).
		Replace(string(p.extra("macos-cc.sh")))
	if err := files.Create(p.bin("macos-cc"), strings.NewReader(script), 0o755); err != nil {
		return err
	}
	if err := files.Symlink("macos-cc", p.bin("macos-c++")); err != nil {
		return err
	}
	if len(facts.AppleArchs) > 1 {
		// clang runs lipo to join the outputs for two processors.
		lipo := readExtra(p.ownExtrasDir() + "/lipo.sh")
		if err := files.Create(p.bin("lipo"), bytes.NewReader(lipo), 0o755); err != nil {
			return err
		}
	}
	if facts.HasOtool {
		if err := p.addScript(p.bin("otool"), "otool.sh"); err != nil {
			return err
		}
	}
	return p.addAvailabilityCheck(ctx, facts.AppleArchs)
}

// adaptLibCXX makes conda-forge's libc++ stand for the libc++ in macOS.
func (p Packages) adaptLibCXX() error {
	addVersions := func(header []byte) []byte { return append(header, p.extra("availability.h")...) }
	if err := p.edit("include/c++/v1/__availability", addVersions); err != nil {
		return err
	}
	return p.addLibCXXStub()
}

// replaceable matches operator new and operator delete. As weak symbols they are looked up in the whole process, so
// that an app's own definitions serve every library.
var replaceable = regexp.MustCompile(`^__Z(nw|na|dl|da)`)

// addLibCXXStub writes a linker stub that has the symbols of conda-forge's libc++ and the install name of the libc++ in
// macOS.
func (p Packages) addLibCXXStub() error {
	library, err := macho.Open(filepath.Join(p.Prefix, "lib", "libc++.1.dylib"))
	if err != nil {
		return err
	}
	defer library.Close()
	const weakDefinition = 0x80
	var strong, weak []string
	for _, symbol := range library.Symtab.Syms[library.Dysymtab.Iextdefsym:][:library.Dysymtab.Nextdefsym] {
		// The operators are re-exports from libc++abi, and a re-export's entry does not say that it is weak.
		if symbol.Desc&weakDefinition != 0 || replaceable.MatchString(symbol.Name) {
			weak = append(weak, symbol.Name)
		} else {
			strong = append(strong, symbol.Name)
		}
	}
	stub := fmt.Appendf(p.extra("head.tbd"), "    symbols: [ %s ]\n    weak-symbols: [ %s ]\n...\n",
		strings.Join(strong, ", "), strings.Join(weak, ", "))
	return files.Write(filepath.Join(p.Prefix, "stubs", "libc++.tbd"), stub)
}

// addAvailabilityCheck builds the part of clang's runtime library that the Metal backend needs, for those
// processors. Apple ships that library in Xcode, not in the SDK.
func (p Packages) addAvailabilityCheck(ctx context.Context, archs []string) error {
	run := func(args ...string) (string, error) { return proc.Command{Args: args, Env: []string{}}.Output(ctx) }
	resources, err := run(p.bin("clang"), "-print-resource-dir")
	if err != nil {
		return err
	}
	dir := filepath.Join(resources, "lib", "darwin")
	source := filepath.Join(dir, "availability.c")
	if err := files.Write(source, p.extra("availability.c")); err != nil {
		return err
	}
	archive := []string{p.bin("llvm-libtool-darwin"), "-static", "-D", "-o", filepath.Join(dir, "libclang_rt.osx.a")}
	for _, arch := range archs {
		object := filepath.Join(dir, "availability-"+arch+".o")
		_, err := run(p.bin("clang"), "--target="+arch+"-apple-macos11", "-O2", "-fvisibility=hidden",
			"-c", source, "-o", object)
		if err != nil {
			return err
		}
		archive = append(archive, object)
	}
	_, err = run(archive...)
	return err
}
