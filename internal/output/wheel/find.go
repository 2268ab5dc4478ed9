package wheel

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// List returns the names of the wheels in a directory.
func List(dir string) ([]Name, error) {
	found, err := fs.Glob(os.DirFS(dir), "*.whl")
	if err != nil {
		return nil, err
	}
	names := make([]Name, len(found))
	for i, file := range found {
		names[i], err = ParseName(file)
		if err != nil {
			return nil, err
		}
	}
	return names, nil
}

// Only returns the path of the wheel in a directory, which must contain exactly one wheel.
func Only(dir string) (string, error) {
	found, err := fs.Glob(os.DirFS(dir), "*.whl")
	if err != nil || len(found) != 1 {
		return "", fmt.Errorf("expected one wheel in %s, but found %q", dir, found)
	}
	return filepath.Join(dir, found[0]), nil
}
