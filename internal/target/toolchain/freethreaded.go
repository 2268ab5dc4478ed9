package toolchain

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"dagger/kiln/internal/sys/files"
)

// moveNoarchPython moves noarch packages from lib/python3.N to lib/python3.Nt, where a free-threaded Python looks for
// packages. micromamba 2.3 learns about that directory only from the channel's index, which an explicit install does
// not read.
func (p Packages) moveNoarchPython() error {
	found, err := fs.Glob(os.DirFS(p.Prefix), "lib/python3.*t")
	if err != nil || len(found) == 0 {
		return err
	}
	to := filepath.Join(p.Prefix, found[0])
	from := strings.TrimSuffix(to, "t")
	info, err := os.Lstat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil || !info.IsDir() {
		return err
	}
	if err := files.CopyAll(to, os.DirFS(from)); err != nil {
		return err
	}
	return os.RemoveAll(from)
}
