// Package patch reads the user's patches, and applies them to a build's private copy of a source.
//
// `git apply` is not enough for that. It skips lines and changes that it does not understand, puts a hunk without
// context at the end of the file, and guesses where a hunk goes if its context occurs twice.
package patch

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/dustin/go-humanize"

	"dagger/kiln/internal/sys/files"
)

// MaxSize is the limit for one patch.
const MaxSize = 64 << 20

// Patch is a unified diff, or a series of them.
type Patch struct {
	// Name is the file's name, without its directory.
	Name string
	// Text is the patch as git or diff wrote it.
	Text string

	commits []commit
}

// SHA256 returns the hash of the text.
func (p Patch) SHA256() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(p.Text))) }

// header matches the first line of a diff. Its group is a carriage return, which git never writes there.
var header = regexp.MustCompile(`(?m)^(?:diff --git |\+\+\+ ).*?(\r?)$`)

var errNoDiff = errors.New("it changes no file: " +
	"save the output of `git diff`, `git format-patch` or `diff -ruN`, without colours")

// Read reads a patch, and undoes what Windows does to a text file.
func Read(name string, in io.Reader) (Patch, error) {
	text, err := io.ReadAll(io.LimitReader(files.DecodeText(in), MaxSize+1))
	if err != nil {
		return Patch{}, err
	}
	if len(text) > MaxSize {
		return Patch{}, fmt.Errorf("it is over the limit of %s: build from a fork", humanize.IBytes(MaxSize))
	}
	// Otherwise a carriage return is part of a patched file's line.
	if first := header.FindSubmatch(text); first != nil && len(first[1]) > 0 {
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	}
	p := Patch{Name: name, Text: string(text)}
	p.commits, err = parse(p.Text)
	if err == nil && p.commits == nil {
		err = errNoDiff
	}
	return p, err
}
