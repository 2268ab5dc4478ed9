package source

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"

	"dagger/kiln/internal/sys/files"
)

// maxLFSPointerSize is the limit in the Git LFS specification.
const maxLFSPointerSize = 1024

// LFSPointers lists the files below a directory that are Git LFS pointers instead of the real content.
func LFSPointers(dir string) ([]string, error) {
	var names []string
	err := filepath.WalkDir(dir, func(file string, item fs.DirEntry, err error) error {
		if err != nil || !item.Type().IsRegular() {
			return err
		}
		info, err := item.Info()
		if err != nil || info.Size() >= maxLFSPointerSize {
			return err
		}
		text, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		if bytes.HasPrefix(text, []byte("version https://git-lfs.")) {
			name, _ := files.Within(dir, file)
			names = append(names, name)
		}
		return nil
	})
	return names, err
}
