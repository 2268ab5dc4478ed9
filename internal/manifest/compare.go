package manifest

import (
	"errors"
	"slices"
	"strings"
)

// Differences has a line for each file that is not in found as it is in recorded.
func Differences(recorded, found []File) (lines []string) {
	left := map[string]File{}
	for _, file := range recorded {
		left[file.Path] = file
	}
	for _, file := range found {
		want, known := left[file.Path]
		delete(left, file.Path)
		switch {
		case !known:
			lines = append(lines, file.Path+" was added")
		case want.Link != "" && file.Link == "":
			lines = append(lines, file.Path+" is no longer a symbolic link")
		case want.SHA256 == file.SHA256 && want.Executable && !file.Executable:
			lines = append(lines, file.Path+" has lost its executable bit")
		case want.SHA256 == file.SHA256 && !want.Executable && file.Executable:
			lines = append(lines, file.Path+" has gained an executable bit")
		case want != file:
			lines = append(lines, file.Path+" differs")
		}
	}
	for path := range left {
		lines = append(lines, path+" is missing")
	}
	slices.Sort(lines)
	return lines
}

// Identical is what a rebuild reports if it gave the same files.
const Identical = "identical"

// Compare is nil if a rebuild has the files of m, and else lists those that differ.
func (m Manifest) Compare(rebuilt Manifest) error {
	lines := Differences(m.Files, rebuilt.Files)
	if len(lines) == 0 {
		return nil
	}
	hint := "check that this is the release of kiln that built the original"
	if len(m.Toolchain.Tools) > 0 {
		hint = "the original was built with its machine's own compilers: use the versions that the manifest records"
	}
	return errors.New("the rebuild is not identical\n  " + strings.Join(lines, "\n  ") + "\n" + hint)
}
