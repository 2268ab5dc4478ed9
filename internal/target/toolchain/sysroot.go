package toolchain

import (
	"os"
	"path/filepath"

	"dagger/kiln/internal/sys/files"
)

// macOSSysroot is the subdirectory that addMacOSSysroot writes and the macos-cc script reads.
const macOSSysroot = "sysroot"

// addMacOSSysroot copies zig's headers and linker stub for the macOS C library into the directory layout of an SDK.
func (p Packages) addMacOSSysroot() error {
	libc := filepath.Join(p.Prefix, "lib", "zig", "libc")
	include := filepath.Join(p.Prefix, macOSSysroot, "usr", "include")
	lib := filepath.Join(p.Prefix, macOSSysroot, "usr", "lib")
	if err := files.CopyAll(include, os.DirFS(filepath.Join(libc, "include", "any-macos-any"))); err != nil {
		return err
	}
	if err := files.Write(filepath.Join(include, "sys", "syscall.h"), p.extra("syscall.h")); err != nil {
		return err
	}
	if err := files.Copy(filepath.Join(lib, "libSystem.tbd"), os.DirFS(libc), "darwin/libSystem.tbd"); err != nil {
		return err
	}
	for _, name := range []string{"c", "dl", "m", "pthread"} {
		if err := files.Symlink("libSystem.tbd", filepath.Join(lib, "lib"+name+".tbd")); err != nil {
			return err
		}
	}
	return nil
}

// LinkSysroot combines the C and C++ libraries in dir with symbolic links, for a build that needs a single directory
// as its SDK. headers and libcxx are installs of images.MacOSHeaders and images.MacOSLibCXX.
func LinkSysroot(dir string, headers, libcxx Packages) error {
	sysroot := filepath.Join(headers.Prefix, macOSSysroot)
	names, err := files.List(os.DirFS(sysroot))
	if err != nil {
		return err
	}
	links := map[string]string{
		"usr/include/c++":    filepath.Join(libcxx.Prefix, "include", "c++"),
		"usr/lib/libc++.tbd": filepath.Join(libcxx.Prefix, "stubs", "libc++.tbd"),
	}
	for _, name := range names {
		links[name] = filepath.Join(sysroot, name)
	}
	return createLinks(dir, links)
}

// LinkAppleTools links LLVM's tools into dir under the names of Xcode's tools, which delocate and build scripts run.
func (t Tools) LinkAppleTools(dir string) error {
	return createLinks(dir, map[string]string{
		"install_name_tool": t.binutils + "install-name-tool",
		"lipo":              t.binutils + "lipo",
		// LLVM's install_name_tool updates the signature itself, so codesign has nothing to do.
		"codesign": "/bin/true",
	})
}

// createLinks creates symbolic links in dir. links maps the name of each link to its target.
func createLinks(dir string, links map[string]string) error {
	for name, target := range links {
		if err := files.Symlink(target, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}
