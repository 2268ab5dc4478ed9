package pack

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/sys/files"
)

// SumsFile lists the hashes of a directory's packages, in the format of sha256sum.
const SumsFile = "SHA256SUMS"

// sumLine matches both forms that sha256sum writes.
var sumLine = regexp.MustCompile(`^(?:[[:xdigit:]]{64} [ *]?(.+)|SHA256 ?\((.+)\) ?= [[:xdigit:]]{64})$`)

// ownLine matches what kiln writes for a package.
var ownLine = regexp.MustCompile(`^[0-9a-f]{64}  [^/\s]+-([^/\s]+-[^/\s]+\.(tar\.gz|zip|whl)|[^/\s]+\.tgz)$`)

// sums is the content of a SumsFile, of which the user may have written a part.
type sums struct {
	// lines has the lines that name a file, by that name.
	lines  map[string][]string
	others []string
	// dropped has the lines of packages that are gone.
	dropped []string
}

func readSums(dir string) (sums, error) {
	s := sums{lines: map[string][]string{}}
	in, err := os.Open(filepath.Join(dir, SumsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err != nil {
		return s, err
	}
	defer in.Close()
	text, err := io.ReadAll(files.DecodeText(in))
	for line := range strings.Lines(string(text)) {
		line = strings.TrimRight(line, "\r\n")
		if match := sumLine.FindStringSubmatch(line); match != nil {
			name := filepath.Clean(match[1] + match[2])
			if !ownLine.MatchString(line) || files.Exists(os.DirFS(dir), name) {
				s.lines[name] = append(s.lines[name], line)
			} else {
				s.dropped = append(s.dropped, line)
			}
		} else {
			s.others = append(s.others, line)
		}
	}
	return s, err
}

func (s sums) set(name, hash string) { s.lines[name] = []string{hash + "  " + name} }

// text is sorted by name, so that the order of the calls does not matter.
func (s sums) text() []byte {
	lines := slices.Clone(s.others)
	for _, name := range slices.Sorted(maps.Keys(s.lines)) {
		lines = append(lines, s.lines[name]...)
	}
	return []byte(strings.Join(lines, "\n") + "\n")
}
