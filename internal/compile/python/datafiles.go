package python

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"dagger/kiln/internal/sys/files"
)

// allFiles is a MANIFEST.in that includes what git would list: every file except the leftovers of an earlier build or
// run in the user's directory.
const allFiles = "graft .\nglobal-exclude *.py[cod] *.so *.o\n"

// ListAllFiles makes setuptools see every file of the project in dir, as setuptools-scm does in a git checkout. The
// project's MANIFEST.in rules come last, so the files that they exclude stay excluded.
func ListAllFiles(dir string) error {
	path := filepath.Join(dir, "MANIFEST.in")
	existing, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return files.Write(path, []byte(allFiles))
	}
	if err != nil {
		return err
	}
	return files.Replace(path, append([]byte(allFiles), existing...))
}
