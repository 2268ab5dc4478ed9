package files

import (
	"os"
	"path/filepath"
)

// Swap replaces a file atomically. write must create the new file at the path that it is given.
func Swap(path string, write func(prepared string) error) error {
	scratch, done, err := Scratch(path)
	if err != nil {
		return err
	}
	defer done()
	prepared := filepath.Join(scratch, filepath.Base(path))
	if err := write(prepared); err != nil {
		return err
	}
	return os.Rename(prepared, path)
}
