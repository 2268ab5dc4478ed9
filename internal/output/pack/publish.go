package pack

import (
	"errors"
	"fmt"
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

var sumLine = regexp.MustCompile(`(?m)([0-9a-f]{64}) [ *]([^\r\n]+)`)

// Publish moves the packages in the directory staged to out, on the same file system, and adds them to out's SumsFile.
// It returns their paths. Unless force is set, it moves nothing if a package would replace a different file.
func Publish(staged, out string, force bool) ([]string, error) {
	names, err := files.List(os.DirFS(staged))
	if err != nil {
		return nil, err
	}
	sums, err := readSums(out)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		sums[name], err = files.SHA256(filepath.Join(staged, name))
		if err != nil {
			return nil, err
		}
		earlier, err := files.SHA256(filepath.Join(out, name))
		if err == nil && earlier != sums[name] && !force {
			return nil, fmt.Errorf("%s exists, with other content: tell the packages apart with --version or --label, "+
				"or replace it with --force", filepath.Join(out, name))
		}
	}
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		fmt.Fprintf(&text, "%s  %s\n", sums[name], name)
	}
	if err := files.Write(filepath.Join(staged, SumsFile), []byte(text.String())); err != nil {
		return nil, err
	}
	var paths []string
	for _, name := range append(names, SumsFile) {
		if err := os.Rename(filepath.Join(staged, name), filepath.Join(out, name)); err != nil {
			return nil, err
		}
		paths = append(paths, filepath.Join(out, name))
	}
	return paths[:len(names)], nil
}

// readSums returns the recorded hashes of the files that are still there.
func readSums(dir string) (map[string]string, error) {
	text, err := os.ReadFile(filepath.Join(dir, SumsFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	sums := map[string]string{}
	for _, match := range sumLine.FindAllStringSubmatch(string(text), -1) {
		if name := filepath.Clean(match[2]); files.Exists(os.DirFS(dir), name) {
			sums[name] = match[1]
		}
	}
	return sums, nil
}
