package binary

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
)

// RenameLibraries replaces each C string in a linked file that ends with a library's old name. Every format keeps the
// library's own name and its dependencies as such strings. A new name has the length of the old one, so nothing moves,
// and the opposite call restores the file's bytes.
func RenameLibraries(path string, names map[string]string) error {
	file, size, err := openSized(path, os.O_RDWR)
	if err != nil {
		return err
	}
	defer file.Close()
	const chunkSize, overlap = 1 << 20, 256
	for old, name := range names {
		if len(old) != len(name) || old == "" || len(old) >= overlap {
			return fmt.Errorf("%.200q cannot take the place of %.200q", name, old)
		}
	}
	buffer, isChanged := make([]byte, chunkSize+overlap), false
	for at := int64(0); at < size; at += chunkSize {
		n, err := file.ReadAt(buffer, at)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		chunk := buffer[:n]
		for _, old := range slices.Sorted(maps.Keys(names)) {
			chunk = bytes.ReplaceAll(chunk, []byte(old+"\x00"), []byte(names[old]+"\x00"))
		}
		if bytes.Equal(chunk, buffer[:n]) {
			continue
		}
		isChanged = true
		if _, err := file.WriteAt(chunk, at); err != nil {
			return err
		}
	}
	if !isChanged {
		return nil
	}
	images, err := readImages(file, size)
	for _, m := range images {
		err = errors.Join(err, m.renewSignature(file))
	}
	return errors.Join(err, file.Close())
}
