package toolchain

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"dagger/kiln/internal/compile/jobs"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
)

// buildSysroot runs the script from extras/, which is part of the install's ID.
func (p Packages) buildSysroot(ctx context.Context) error {
	scratch := filepath.Join(p.Prefix, "kiln-build")
	recipe, err := fs.Sub(extras, p.extrasDir())
	if err != nil {
		return err
	}
	if err := files.CopyAll(scratch, recipe); err != nil {
		return err
	}
	cores := jobs.Available().Fit(jobs.GiB / 2)
	_, err = proc.Command{
		Args: []string{"/bin/sh", "sysroot.sh", p.Prefix, p.facts().Target, strconv.Itoa(cores)},
		Env:  []string{"PATH=" + p.bin("") + ":/usr/bin:/bin", "HOME=" + scratch, "TMPDIR=" + scratch, "LC_ALL=C"},
		Dir:  scratch,
	}.Output(ctx)
	if err != nil {
		return fmt.Errorf("could not build the C and C++ libraries of toolchain %s: %w", p.Lock.ID(), err)
	}
	return os.RemoveAll(scratch)
}

// ProgramManifest returns the path of an object file with the application manifest of a program for Windows, or "" for
// any other target.
func (t Tools) ProgramManifest() string {
	if t.CXXLibrary == "" || !isForWindows(t.facts().Target) {
		return ""
	}
	return filepath.Join(filepath.Dir(t.CXXLibrary), "kiln-manifest.o")
}

func isForWindows(triple string) bool { return strings.Contains(triple, "-windows-") }

// useOwnSysroot selects clang under the target's name, with which clang reads the configuration file of sysroot.sh.
func (t *Tools) useOwnSysroot() {
	triple := t.facts().Target
	t.binutils = t.bin("llvm-")
	t.CC = t.bin(triple + "-clang")
	t.CXX = t.bin(triple + "-clang++")
	sysroot := filepath.Join(t.Prefix, triple)
	t.Roots = append([]string{sysroot}, t.addonDirs(".")...)
	t.CXXLibrary = filepath.Join(sysroot, "lib", "libkiln-c++.a")
	t.RuntimeLicences = filepath.Join(sysroot, "licenses")
	t.Options = []string{"-DCMAKE_AR=" + t.binutils + "ar", "-DCMAKE_RANLIB=" + t.binutils + "ranlib"}
	if !isForWindows(triple) {
		processor, _, _ := strings.Cut(triple, "-")
		t.Options = append(t.Options, "-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_SYSTEM_PROCESSOR="+processor)
		return
	}
	t.Options = append(t.Options, "-DCMAKE_SYSTEM_NAME=Windows", "-DCMAKE_SYSTEM_PROCESSOR=AMD64")
	t.env = append(t.env, "RC="+t.bin(triple+"-windres"))
}
