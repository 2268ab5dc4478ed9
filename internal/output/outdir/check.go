// Package outdir moves a finished tree to the user's output directory (-o), without losing any of the user's files.
package outdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"dagger/kiln/internal/sys/files"
)

// Dir is the user's output directory.
type Dir struct {
	Path string
	// Force allows replacing the files of an earlier output even if the user has edited them.
	Force bool
}

// Check returns an error if Replace must not, or cannot, replace the directory. Check changes nothing.
func (d Dir) Check() error {
	_, err := d.inspect()
	return err
}

// inspect is like Check, but also returns the user's entries that Replace must keep.
func (d Dir) inspect() (kept []string, err error) {
	out, err := files.Resolve(d.Path)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be a directory (%w): name another path", d.Path, err)
	}
	info, err := os.Stat(out)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, checkWritable(filepath.Dir(out))
	case err != nil:
		return nil, err
	case !info.IsDir():
		return nil, fmt.Errorf("%s is a file: name a directory", d.Path)
	}
	kept, err = d.checkContent(out)
	if err != nil {
		return nil, err
	}
	if containsWorkingDir(out) {
		return nil, fmt.Errorf("%s is or contains the working directory, which cannot be replaced: "+
			"name another directory, such as out", d.Path)
	}
	return kept, nil
}

// CheckWritable returns an error unless path is a directory that files can be added to, or can be made one.
func CheckWritable(path string) error {
	info, err := os.Stat(path)
	if err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file: name a directory", path)
	}
	return checkWritable(path)
}

func containsWorkingDir(dir string) bool {
	workingDir, err := files.Resolve(".")
	if err != nil {
		return false
	}
	_, inside := files.Within(dir, workingDir)
	return inside
}

// checkWritable checks a directory. If the directory does not exist, it checks the nearest parent that exists.
func checkWritable(dir string) error {
	const writeAndSearch = 3 // W_OK | X_OK
	err := syscall.Access(dir, writeAndSearch)
	if errors.Is(err, fs.ErrNotExist) {
		return checkWritable(filepath.Dir(dir))
	}
	if err != nil {
		return fmt.Errorf("%s cannot be written (%w): change its owner or its mode, or name another directory",
			dir, err)
	}
	return nil
}
