// Package files reads, writes and copies files. The modes of the files that it writes do not depend on the umask.
package files

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Mode reduces a file mode to the two modes that kiln writes: 0755 for an executable file, and 0644 otherwise.
func Mode(mode fs.FileMode) fs.FileMode {
	if mode&0o100 != 0 {
		return 0o755
	}
	return 0o644
}

// Create writes a file with the given mode, and creates its parent directories.
func Create(path string, content io.Reader, mode fs.FileMode) error {
	if err := makeParent(path); err != nil {
		return err
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	defer out.Close()
	if _, err := io.Copy(out, content); err != nil {
		return err
	}
	return closeWithMode(out, mode)
}

// closeWithMode sets the mode explicitly, because the umask applies to the mode that a file is created with.
func closeWithMode(file *os.File, mode fs.FileMode) error {
	if err := file.Chmod(mode); err != nil {
		return err
	}
	return file.Close()
}

func makeParent(path string) error { return os.MkdirAll(filepath.Dir(path), 0o755) }

// Write writes a file with mode 0644, and creates its parent directories.
func Write(path string, data []byte) error {
	return Create(path, bytes.NewReader(data), 0o644)
}

// Replace removes an existing file and writes a new file at the same path. Other hard links to the old file keep the
// old content.
func Replace(path string, data []byte) error {
	if err := os.Remove(path); err != nil {
		return err
	}
	return Write(path, data)
}

// Symlink creates a symbolic link at path that points to link, and creates its parent directories.
func Symlink(link, path string) error {
	if err := makeParent(path); err != nil {
		return err
	}
	return os.Symlink(link, path)
}

// WriteJSON writes value as indented JSON.
func WriteJSON(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return Write(path, append(data, '\n'))
}

// ReadJSON decodes a JSON file into a T.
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
