// Package files writes files whose modes do not depend on the caller's umask.
package files

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf8"
)

// Mode reduces a mode to the two that kiln writes: executable or not.
func Mode(mode fs.FileMode) fs.FileMode {
	if mode&0o100 != 0 {
		return 0o755
	}
	return 0o644
}

// Write creates a file and its parent directories.
func Write(path string, data []byte) error {
	return Create(path, bytes.NewReader(data), 0o644)
}

// Replace is Write for a file that may have other hard links, which keep the old content.
func Replace(path string, data []byte) error {
	if err := os.Remove(path); err != nil {
		return err
	}
	return Write(path, data)
}

// Copy copies one file of fsys to dst, following a symbolic link.
func Copy(dst string, fsys fs.FS, name string) error {
	in, err := fsys.Open(name)
	if err != nil {
		return explainName(name, err)
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	return Create(dst, in, Mode(info.Mode()))
}

// CopyEntry is Copy, except that a symbolic link stays one.
func CopyEntry(dst string, fsys fs.FS, name string) error {
	info, err := fs.Lstat(fsys, name)
	if err != nil {
		return explainName(name, err)
	}
	if info.Mode()&fs.ModeSymlink == 0 {
		return Copy(dst, fsys, name)
	}
	link, err := fs.ReadLink(fsys, name)
	if err != nil {
		return err
	}
	return Symlink(link, dst)
}

// CopyAll copies every entry of fsys below dst, over any file that is there.
func CopyAll(dst string, fsys fs.FS) error {
	names, err := List(fsys)
	for i := 0; i < len(names) && err == nil; i++ {
		err = CopyEntry(filepath.Join(dst, names[i]), fsys, names[i])
	}
	return err
}

// Symlink creates a symbolic link at path, and its parent directories.
func Symlink(link, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.Symlink(link, path)
}

// List returns the path of everything in fsys that is not a directory, in a fixed order.
func List(fsys fs.FS) ([]string, error) {
	var names []string
	err := fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return explainName(name, err)
	})
	return names, err
}

// explainName replaces the bare "invalid argument" with which io/fs refuses a name.
func explainName(name string, err error) error {
	if err != nil && !utf8.ValidString(name) {
		return fmt.Errorf("the name %q is not UTF-8: rename it", name)
	}
	return err
}

// Exists reports whether name is in fsys.
func Exists(fsys fs.FS, name string) bool {
	_, err := fs.Stat(fsys, name)
	return err == nil
}

// In returns Exists for one fsys.
func In(fsys fs.FS) func(name string) bool {
	return func(name string) bool { return Exists(fsys, name) }
}

// Resolve returns the absolute path without symbolic links. The end of the path, or of a link, need not exist yet.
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
	link, notLink := os.Readlink(path)
	switch {
	case notLink != nil:
		return path, nil //nolint:nilerr // the path does not exist yet
	case filepath.IsAbs(link):
		return Resolve(link)
	}
	return Resolve(filepath.Join(parent, link))
}

// Within returns path relative to directory, and whether it is that directory or lies in it.
func Within(dir, path string) (string, bool) {
	rel, err := filepath.Rel(dir, path)
	return rel, err == nil && filepath.IsLocal(rel)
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

// WriteJSON writes value as indented JSON.
func WriteJSON(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return Write(path, append(data, '\n'))
}

// ReadJSON reads a JSON file as a T.
func ReadJSON[T any](path string) (T, error) {
	var value T
	data, err := os.ReadFile(path)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(data, &value); err != nil {
		return value, fmt.Errorf("%s: %w", path, err)
	}
	return value, nil
}

// Create writes a file with the given mode, and its parent directories.
func Create(path string, content io.Reader, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	return errors.Join(err, out.Chmod(mode), out.Close())
}
