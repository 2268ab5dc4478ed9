package toolchain

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	dpkgOwner = regexp.MustCompile(`(?m)^([a-z0-9][a-z0-9+.-]*)(?::\w+)?: /`)
	// Debian's copyright files refer to these files instead of repeating a common licence.
	commonLicence = regexp.MustCompile(`/usr/share/common-licenses/[\w.+-]*\w`)
)

// MachineLicences asks dpkg or rpm for the licence files of the system library with the given file name. The result is
// empty if the system has neither program, or if no package owns the library.
func (t Tools) MachineLicences(ctx context.Context, library string) []string {
	var paths []string
	// Errors are ignored: each program fails when it finds nothing, and its output is then empty.
	owners, _ := t.output(ctx, "dpkg-query", "--search", "*/"+library)
	owner := dpkgOwner.FindStringSubmatch(owners)
	if owner != nil {
		copyright := filepath.Join("/usr/share/doc", owner[1], "copyright")
		text, _ := os.ReadFile(copyright)
		paths = append(commonLicence.FindAllString(string(text), -1), copyright)
	} else {
		list, _ := t.output(ctx, "rpm", "--query", "--licensefiles", "--file", filepath.Join("/usr/lib64", library))
		paths = strings.Split(list, "\n")
	}
	// Container images often omit documentation.
	return slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || info.IsDir()
	})
}
