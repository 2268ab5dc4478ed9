package toolchain

import (
	"path/filepath"

	"dagger/kiln/images"
	"dagger/kiln/internal/sys/files"
)

// shellCompilers is the subdirectory of images.ShellTools with cc and c++, which conda-forge's GCC has only under
// names that start with its triple.
const shellCompilers = "compilers"

// shellRuntime is its subdirectory with only GCC's runtime libraries.
const shellRuntime = "runtime"

// addShellPrograms adds the names by which a Makefile or a command from a README calls the tools.
func (p Packages) addShellPrograms() error {
	for _, name := range []string{"cc", "c++"} {
		if err := p.addScript(filepath.Join(p.Prefix, shellCompilers, name), "cc.sh"); err != nil {
			return err
		}
	}
	for _, name := range []string{"libstdc++.so.6", "libgcc_s.so.1", "libgomp.so.1"} {
		if err := files.Symlink("../lib/"+name, filepath.Join(p.Prefix, shellRuntime, name)); err != nil {
			return err
		}
	}
	return files.Symlink("pkgconf", p.bin("pkg-config"))
}

// shellDirs lists the directories that images.ShellTools adds to PATH, if the toolchain has that lock.
func (t Tools) shellDirs() []string {
	prefix := t.addon(images.ShellPrograms)
	if prefix == "" {
		return nil
	}
	dirs := []string{filepath.Join(prefix, "bin")}
	// In a cross toolchain cc is the builder's compiler, and beside ROCm it is the system's.
	if t.isNativeGCC() {
		dirs = append(dirs, filepath.Join(prefix, shellCompilers))
	}
	return dirs
}

func (t Tools) isNativeGCC() bool { return t.CC == t.bin(amd64Triple+"-gcc") }

// BareImageEnv has the variables with which the toolchain's output runs in an image that has only glibc.
func (t Tools) BareImageEnv() []string {
	prefix := t.addon(images.ShellPrograms)
	if prefix == "" || !t.isNativeGCC() {
		return nil
	}
	return []string{"LD_LIBRARY_PATH=" + filepath.Join(prefix, shellRuntime)}
}
