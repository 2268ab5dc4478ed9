package toolchain

import (
	"path/filepath"

	"dagger/kiln/images"
	"dagger/kiln/internal/sys/files"
)

// shellCompilers is the subdirectory of images.ShellTools with cc and c++, which conda-forge's GCC has only under
// names that start with its triple.
const shellCompilers = "compilers"

// addShellPrograms adds the names by which a Makefile or a command from a README calls the tools.
func (p Packages) addShellPrograms() error {
	for _, name := range []string{"cc", "c++"} {
		if err := p.addScript(filepath.Join(p.Prefix, shellCompilers, name), "cc.sh"); err != nil {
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
	if t.CC == t.bin(amd64Triple+"-gcc") {
		dirs = append(dirs, filepath.Join(prefix, shellCompilers))
	}
	return dirs
}
