package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dagger/kiln/internal/sys/version"
)

// Differences returns a line for each file that differs between the two lists.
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

// SBOMPath is the SBOM's place in an output.
const SBOMPath = "share/kiln/sbom.cdx.json"

// VersionNote says that the output came from another version of kiln. It is empty for this version.
func (m Manifest) VersionNote() string {
	if m.Kiln == version.Number {
		return ""
	}
	return fmt.Sprintf("the original came from kiln %.40s, and this is %s: "+
		"the SBOM names the version, so it is not compared", cmp.Or(m.Kiln, "0.1.0"), version.Number)
}

// Compare returns an error that lists the files in which a rebuild differs from m.
func (m Manifest) Compare(rebuilt Manifest) error {
	lines := Differences(m.Files, rebuilt.Files)
	hint := "\ncheck that the directories which you gave again are the same, and try --no-cache"
	if m.Kiln != rebuilt.Kiln {
		lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, SBOMPath+" ") })
		hint = "" // the caller knows how to run the other version
	} else if m.Toolchain.HasSystemCompilers() {
		hint = "\nthe original was built with its machine's own compilers: use the versions that the manifest records"
	}
	if len(lines) == 0 {
		return nil
	}
	for _, flag := range slices.Sorted(maps.Keys(m.Inputs)) {
		if m.Inputs[flag] != rebuilt.Inputs[flag] {
			hint = fmt.Sprintf("\nyour --%.40s has the hash %.12s, and the original's had %.12s: give the original's",
				flag, rebuilt.Inputs[flag], m.Inputs[flag])
		}
	}
	return errors.New("the rebuild is not identical\n  " + strings.Join(lines, "\n  ") + hint)
}

// SameRequest reports whether two requests would be recorded alike.
func SameRequest(a, b Request) bool {
	first, _ := json.Marshal(a) // a request always encodes
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}
