package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Resolve returns the absolute form of path, with all symbolic links resolved. Unlike filepath.EvalSymlinks, it
// accepts a path, or a link target, whose last elements do not exist yet.
func Resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return resolved, err
	}
	parent, err := Resolve(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	path = filepath.Join(parent, filepath.Base(path))
	link, err := os.Readlink(path)
	if err != nil {
		return path, nil //nolint:nilerr // the path is not a dangling link, so it does not exist yet
	}
	if filepath.IsAbs(link) {
		return Resolve(link)
	}
	return Resolve(filepath.Join(parent, link))
}

// Within returns path relative to dir, and reports whether path is dir itself or is inside dir.
func Within(dir, path string) (string, bool) {
	rel, err := filepath.Rel(dir, path)
	return rel, err == nil && filepath.IsLocal(rel)
}
