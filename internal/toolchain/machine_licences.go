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
	// Debian's copyright files point here, in place of repeating a common licence.
	commonLicence = regexp.MustCompile(`/usr/share/common-licenses/[\w.+-]*\w`)
)

// MachineLicences asks dpkg or rpm for the licence files of the machine's library of that file name. It returns none
// if the machine has neither program, or the library is of no package.
func (t Tools) MachineLicences(ctx context.Context, library string) []string {
	var paths []string
	// Each program fails if it finds nothing, and then its answer is empty.
	owners, _ := t.output(ctx, "dpkg-query", "--search", "*/"+library)
	if owner := dpkgOwner.FindStringSubmatch(owners); owner != nil {
		copyright := filepath.Join("/usr/share/doc", owner[1], "copyright")
		text, _ := os.ReadFile(copyright)
		paths = append(commonLicence.FindAllString(string(text), -1), copyright)
	} else {
		list, _ := t.output(ctx, "rpm", "--query", "--licensefiles", "--file", filepath.Join("/usr/lib64", library))
		paths = strings.Split(list, "\n")
	}
	// Container images often leave documentation out.
	return slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || info.IsDir()
	})
}
