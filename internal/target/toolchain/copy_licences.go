package toolchain

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"dagger/kiln/internal/sys/files"
)

// CopyLicences copies a conda package's licence files to dst/name, from the first set that has any.
func CopyLicences(dst, name string, sets ...Packages) error {
	for _, set := range sets {
		err := files.CopyAll(filepath.Join(dst, name), os.DirFS(set.Licences(name)))
		if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
