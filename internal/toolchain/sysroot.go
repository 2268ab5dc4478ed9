package toolchain

import (
	"errors"
	"os"
	"path/filepath"

	"dagger/kiln/internal/files"
)

// addMacOSSysroot lays out zig's copy of the C library's headers and symbols as an SDK has them.
func (p Packages) addMacOSSysroot() error {
	libc, sysroot := filepath.Join(p.Prefix, "lib", "zig", "libc"), filepath.Join(p.Prefix, macOSSysroot)
	include := filepath.Join(sysroot, "usr", "include")
	errs := []error{
		files.CopyAll(include, os.DirFS(filepath.Join(libc, "include", "any-macos-any"))),
		files.Write(filepath.Join(include, "sys", "syscall.h"), p.extra("syscall.h")),
		files.Copy(filepath.Join(sysroot, "usr", "lib", "libSystem.tbd"), os.DirFS(libc), "darwin/libSystem.tbd"),
	}
	for _, name := range []string{"c", "dl", "m", "pthread"} {
		errs = append(errs, files.Symlink("libSystem.tbd", filepath.Join(sysroot, "usr", "lib", "lib"+name+".tbd")))
	}
	return errors.Join(errs...)
}

// macOSSysroot is where addMacOSSysroot writes, and where the script macos-cc looks.
const macOSSysroot = "sysroot"

// LinkSysroot joins the C and C++ libraries in directory, for a build that must name one directory as its SDK.
// headers and libcxx are images.MacOSHeaders and images.MacOSLibCXX.
func LinkSysroot(dir string, headers, libcxx Packages) error {
	sysroot := filepath.Join(headers.Prefix, macOSSysroot)
	names, err := files.List(os.DirFS(sysroot))
	links := map[string]string{
		"usr/include/c++":    filepath.Join(libcxx.Prefix, "include", "c++"),
		"usr/lib/libc++.tbd": filepath.Join(libcxx.Prefix, "stubs", "libc++.tbd"),
	}
	for _, name := range names {
		links[name] = filepath.Join(sysroot, name)
	}
	for name, to := range links {
		err = errors.Join(err, files.Symlink(to, filepath.Join(dir, name)))
	}
	return err
}

// LinkAppleTools gives LLVM's tools, in directory, the names under which delocate and build scripts run Xcode's.
func (t Tools) LinkAppleTools(dir string) (err error) {
	for name, to := range map[string]string{
		"install_name_tool": t.binutils + "install-name-tool", "lipo": t.binutils + "lipo",
		// LLVM's install_name_tool renews the signature itself.
		"codesign": "/bin/true",
	} {
		err = errors.Join(err, files.Symlink(to, filepath.Join(dir, name)))
	}
	return err
}
