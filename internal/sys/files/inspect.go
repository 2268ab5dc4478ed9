package files

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"unicode/utf8"
)

// List returns the path of everything in fsys except directories, in the order of fs.WalkDir.
func List(fsys fs.FS) ([]string, error) {
	var names []string
	err := fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return ExplainName(name, err)
		}
		if !entry.IsDir() {
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

// ExplainName replaces the bare "invalid argument" error that io/fs returns for a name that is not UTF-8. It returns
// any other error unchanged.
func ExplainName(name string, err error) error {
	if errors.Is(err, fs.ErrInvalid) && !utf8.ValidString(name) {
		return fmt.Errorf("the name %q is not UTF-8: rename it", name)
	}
	return err
}

// Exists reports whether name exists in fsys. It follows symbolic links.
func Exists(fsys fs.FS, name string) bool {
	_, err := fs.Stat(fsys, name)
	return err == nil
}

// In returns a function that reports whether a name exists in fsys.
func In(fsys fs.FS) func(name string) bool {
	return func(name string) bool { return Exists(fsys, name) }
}

// SHA256 returns the hash of a file, in hexadecimal.
func SHA256(path string) (string, error) {
	in, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer in.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, in)
	return hex.EncodeToString(hash.Sum(nil)), err
}
