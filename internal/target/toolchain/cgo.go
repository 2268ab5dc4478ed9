package toolchain

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"dagger/kiln/images"
	"dagger/kiln/internal/target/platform"
)

// cgoDir is the subdirectory of a shell's files with cgoFiles.
const cgoDir = "cgo"

// cgoFiles returns what Go's linker expects of the target's system, and the toolchain lacks.
func (s Shell) cgoFiles() map[string]string {
	found := map[string]string{}
	if s.Target.OS.ABI == platform.ABIMusl {
		found["libresolv.a"] = "!<arch>\n" // its functions are in libc
	}
	if s.Target.AppleArchs != nil {
		// Go asks clang for strip, and clang would name the builder's.
		found["strip"] = "#!/bin/sh\nexec " + s.Tools.binutils + "strip \"$@\"\n"
	}
	if s.Tools.addon(images.MacOSCLibrary) != "" {
		found["libresolv.tbd"] = appleStub("/usr/lib/libresolv.9.dylib", "_res_9_nclose, _res_9_ninit, _res_9_nsearch")
		found["CoreFoundation.framework/CoreFoundation.tbd"] = appleStub(
			"/System/Library/Frameworks/CoreFoundation.framework/Versions/A/CoreFoundation", "")
	}
	return found
}

func appleStub(library, symbols string) string {
	return fmt.Sprintf("--- !tapi-tbd\ntbd-version: 4\n%[1]s\ninstall-name: %[2]s\nexports:\n  - %[1]s\n"+
		"    symbols: [ %[3]s ]\n...\n", "targets: [ x86_64-macos, arm64-macos ]", library, symbols)
}

// goVariables takes the directory of cgoFiles, and how the path of any shell's files starts. Go refuses the processor
// of a universal platform, so the user has to choose a half.
func (s Shell) goVariables(dir, anyShell string) []string {
	flags, programs := inherited("CGO_LDFLAGS", " ", anyShell), inherited("COMPILER_PATH", ":", anyShell)
	if len(s.cgoFiles()) > 0 {
		flags = append(flags, "-L"+dir)
	}
	if s.Target.AppleArchs != nil {
		flags, programs = append(flags, "-F"+dir), append(programs, dir)
	}
	system, processor, _ := strings.Cut(s.Target.Name, "/")
	return []string{
		"GOOS=" + system, "GOARCH=" + processor, "CGO_ENABLED=1",
		setOrUnset("CGO_LDFLAGS", " ", flags), setOrUnset("COMPILER_PATH", ":", programs),
	}
}

// inherited splits a variable, and leaves out what an earlier toolchain in the same shell has added.
func inherited(variable, separator, anyShell string) []string {
	return slices.DeleteFunc(strings.Split(os.Getenv(variable), separator), func(part string) bool {
		return part == "" || strings.Contains(part, anyShell)
	})
}

func setOrUnset(variable, separator string, parts []string) string {
	if len(parts) == 0 {
		return variable
	}
	return variable + "=" + strings.Join(parts, separator)
}
