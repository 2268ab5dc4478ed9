package source

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"

	"dagger/kiln/internal/files"
)

// LFSPointers lists the files below a directory that only stand for their content in Git LFS.
func LFSPointers(dir string) ([]string, error) {
	const largestPointer = 1024
	var names []string
	err := filepath.WalkDir(dir, func(file string, item fs.DirEntry, err error) error {
		if err != nil || !item.Type().IsRegular() {
			return err
		}
		info, err := item.Info()
		if err != nil || info.Size() >= largestPointer {
			return err
		}
		text, err := os.ReadFile(file)
		if bytes.HasPrefix(text, []byte("version https://git-lfs.")) {
			name, _ := files.Within(dir, file)
			names = append(names, name)
		}
		return err
	})
	return names, err
}
