// Package patch reads the user's patches, and applies them to a build's private copy of a source.
package patch

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize"

	"dagger/kiln/internal/sys/files"
)

// MaxSize is the limit for one patch.
const MaxSize = 64 << 20

// Patch is the output of `git diff` or `git format-patch`.
type Patch struct {
	// Name is the file's name, without its directory.
	Name string
	// Text is the patch as git wrote it.
	Text string
}

// SHA256 returns the hash of the text.
func (p Patch) SHA256() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(p.Text))) }

// HasExtension reports whether a file is named like a patch.
func HasExtension(name string) bool {
	extension := strings.ToLower(filepath.Ext(name))
	return extension == ".patch" || extension == ".diff"
}

// Load reads one patch, or a directory's patches in the order of their names.
func Load(path string) ([]Patch, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	paths := []string{path}
	if info.IsDir() {
		paths, err = list(path)
		if err != nil {
			return nil, err
		}
	}
	var patches []Patch
	for _, path := range paths {
		p, err := readFile(path)
		if err != nil {
			return nil, fmt.Errorf("the patch %s: %w", filepath.Base(path), err)
		}
		patches = append(patches, p)
	}
	return patches, nil
}

// notAPatch matches the other files that a directory of patches usually has.
var notAPatch = regexp.MustCompile(`(?i)^(\.|readme)|0000-cover-letter\.patch$`)

func list(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var paths, others []string
	for _, entry := range entries {
		switch name := entry.Name(); {
		case notAPatch.MatchString(name) || files.IsEditorFile(name):
		case HasExtension(name):
			paths = append(paths, filepath.Join(dir, name))
		default:
			others = append(others, name)
		}
	}
	if paths == nil && others != nil {
		return nil, fmt.Errorf("the directory of patches has %q, but no .patch or .diff file: "+
			"rename the patches, or name the directory that has them", others[0])
	}
	return paths, nil
}

func readFile(path string) (Patch, error) {
	in, err := os.Open(path)
	if err != nil {
		return Patch{}, err
	}
	defer in.Close()
	return Read(filepath.Base(path), in)
}

// header matches the first line of a diff. Its group is a carriage return, which git never writes there.
var header = regexp.MustCompile(`(?m)^(?:diff --git |\+\+\+ ).*?(\r?)$`)

// Read reads a patch, and undoes what Windows does to a text file.
func Read(name string, in io.Reader) (Patch, error) {
	text, err := io.ReadAll(io.LimitReader(files.DecodeText(in), MaxSize+1))
	if err != nil {
		return Patch{}, err
	}
	if len(text) > MaxSize {
		return Patch{}, fmt.Errorf("it is over the limit of %s: build from a fork", humanize.IBytes(MaxSize))
	}
	first := header.FindSubmatch(text)
	if first == nil {
		return Patch{}, errors.New("it changes no file: save the output of `git diff` or `git format-patch`")
	}
	// Otherwise a carriage return is part of a patched file's line.
	if len(first[1]) > 0 {
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	}
	return Patch{Name: name, Text: string(text)}, nil
}
