package tree

import (
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"

	"dagger/kiln/internal/sys/files"
)

// licencePath matches a licence at the top of a source, or anywhere in the directories with third-party code.
// Some engines keep such code below src/.
var licencePath = regexp.MustCompile(
	`(?i)^(licenses/.+|((vendor|third_?party|src)/(.+/)?)?(licen[cs]e|copying|notice|patents)[^/]*)$`)

// CopyLicences copies a source's own licences, and those of the code that it vendors.
func CopyLicences(source fs.FS, dst string) error {
	names, err := files.List(source)
	if err != nil {
		return err
	}
	for _, name := range names {
		if licencePath.MatchString(name) && !files.IsEditorFile(name) {
			if err := files.Copy(filepath.Join(dst, strings.TrimPrefix(name, "licenses/")), source, name); err != nil {
				return err
			}
		}
	}
	return nil
}
