package sbom

import (
	"encoding/base64"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	cdx "github.com/CycloneDX/cyclonedx-go"

	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/sys/files"
)

// MaxLicenceSize is the most bytes of a licence file whose text the SBOM has. A larger file is only named.
const MaxLicenceSize = 1 << 20

// Licence is a licence file.
type Licence struct {
	Path string `json:"path"`
	Text []byte `json:"text"`
}

// SubmoduleLicences has the licence files of a source's submodules, by each submodule's path.
type SubmoduleLicences map[string][]Licence

// Licences has the licences of an output's sources.
type Licences struct {
	// Projects maps a project's upstream name to the SPDX identifier of the project's own code.
	Projects map[string]string
	// Submodules has the licence files of each source's submodules, by the source's name.
	Submodules map[string]SubmoduleLicences
}

// FindSubmoduleLicences reads the licence files from a checkout, which is gone when the SBOM is written.
func FindSubmoduleLicences(checkout string, submodules []manifest.Source) (SubmoduleLicences, error) {
	root, err := os.OpenRoot(checkout)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	found := SubmoduleLicences{}
	for _, submodule := range submodules {
		names, err := licenceFiles(root.FS(), submodule.Name, submodules)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			licence, err := readLicence(root.FS(), name)
			if err != nil {
				return nil, err
			}
			found[submodule.Name] = append(found[submodule.Name], licence)
		}
	}
	return found, nil
}

var (
	// A licence file, or any file in a directory of licences. The match starts where the project's directory ends.
	licenceFile = regexp.MustCompile(
		`(?i)/(licen[cs]es/[^/]+|([^/]+[-_])?(un)?licen[cs]e([-_.][^/]*)?|(copying|copyright|notice|patents)[^/]*)$`)
	codeFile = regexp.MustCompile(`\.(c|cc|cpp|h|hpp|go|js|py|sh|cmake|bzl|in|ya?ml)$`)
)

// licenceFiles returns the licence files nearest to a submodule's top. Deeper files belong to vendored projects.
func licenceFiles(checkout fs.FS, dir string, submodules []manifest.Source) ([]string, error) {
	var names []string
	var nearest int
	err := fs.WalkDir(checkout, dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			isHere := func(submodule manifest.Source) bool { return submodule.Name == name }
			if name != dir && slices.ContainsFunc(submodules, isHere) {
				return fs.SkipDir
			}
			return nil
		}
		inside := strings.TrimPrefix(name, dir)
		match := licenceFile.FindStringIndex(inside)
		isOther := codeFile.MatchString(path.Base(name)) || files.IsEditorFile(name)
		if match == nil || isOther || !isFile(checkout, name) {
			return nil
		}
		depth := strings.Count(inside[:match[0]], "/")
		switch {
		case names == nil || depth < nearest:
			names = []string{name}
			nearest = depth
		case depth == nearest:
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

// isFile is false for a link that dangles or leads out of the checkout.
func isFile(checkout fs.FS, name string) bool {
	info, err := fs.Stat(checkout, name)
	return err == nil && info.Mode().IsRegular()
}

func readLicence(fsys fs.FS, name string) (Licence, error) {
	in, err := fsys.Open(name)
	if err != nil {
		return Licence{}, err
	}
	defer in.Close()
	text, err := io.ReadAll(io.LimitReader(in, MaxLicenceSize+1))
	if len(text) > MaxLicenceSize {
		text = nil
	}
	return Licence{Path: name, Text: text}, err
}

// choice gives the licence by its own text, since nothing says which licence that is.
func (l Licence) choice() cdx.LicenseChoice {
	licence := &cdx.License{Name: l.Path}
	switch {
	case len(l.Text) == 0:
	case utf8.Valid(l.Text):
		licence.Text = &cdx.AttachedText{Content: string(l.Text)}
	default:
		// JSON would lose the Latin-1 letters of an author's name.
		licence.Text = &cdx.AttachedText{Content: base64.StdEncoding.EncodeToString(l.Text), Encoding: "base64"}
	}
	return cdx.LicenseChoice{License: licence}
}
