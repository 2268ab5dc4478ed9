package ggml

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"dagger/kiln/internal/sys/files"
)

// edit is a change to ggml's source that adds and removes no line.
type edit struct {
	find    *regexp.Regexp
	replace string
}

func (e edit) apply(text []byte) []byte { return e.find.ReplaceAll(text, []byte(e.replace)) }

// applyAllOrNone makes edits that depend on each other, if each has exactly one place.
func applyAllOrNone(edits []edit, original []byte) (text []byte, isApplied bool) {
	text = original
	for _, e := range edits {
		if len(e.find.FindAllIndex(text, 2)) != 1 {
			return original, false
		}
		text = e.apply(text)
	}
	return text, true
}

// editSource changes a file in the build's copy of the source, if this version has the file.
func editSource(dir, name string, change func(text []byte) ([]byte, error)) error {
	path := filepath.Join(dir, name)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if text, err = change(text); err != nil {
		return err
	}
	return files.Replace(path, text)
}

func appendToSource(dir, name, code string) error {
	return editSource(dir, name, func(text []byte) ([]byte, error) { return append(text, code...), nil })
}

// prepend drops the text's byte order mark, which a compiler accepts only at the start of a file.
func prepend(prelude string, text []byte) ([]byte, error) {
	return io.ReadAll(io.MultiReader(strings.NewReader(prelude), files.DecodeText(bytes.NewReader(text))))
}
