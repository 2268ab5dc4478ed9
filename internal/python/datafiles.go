package python

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"dagger/kiln/internal/files"
)

// allFiles lists what git would: every file, but for those that an earlier build or run left in a user's directory.
const allFiles = "graft .\nglobal-exclude *.py[cod] *.so *.o\n"

// ListAllFiles makes setuptools see every file of the project in directory, as setuptools-scm does in a git checkout.
// The project's own MANIFEST.in follows, so that what it prunes stays out.
func ListAllFiles(dir string) error {
	path := filepath.Join(dir, "MANIFEST.in")
	own, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return files.Write(path, []byte(allFiles))
	}
	if err != nil {
		return err
	}
	return files.Replace(path, append([]byte(allFiles), own...))
}
