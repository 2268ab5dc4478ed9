package files

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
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

// WriteAllOrNone writes new files, by their paths. If one cannot be written, it removes all that it has created.
func WriteAllOrNone(contents map[string][]byte) (err error) {
	var created []string
	defer func() {
		for _, path := range slices.Backward(created) {
			if err != nil {
				_ = os.Remove(path) // err is the cause
			}
		}
	}()
	for path, content := range contents {
		count := len(created)
		for dir := filepath.Dir(path); !Exists(os.DirFS(dir), "."); dir = filepath.Dir(dir) {
			created = slices.Insert(created, count, dir)
		}
		if err := makeParent(path); err != nil {
			return err
		}
		out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if err != nil {
			return err
		}
		created = append(created, path)
		_, err = out.Write(content)
		if err := errors.Join(err, closeWithMode(out, 0o644)); err != nil {
			return err
		}
	}
	return nil
}
