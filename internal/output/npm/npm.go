// Package npm writes an addon as npm packages: one for each platform, and a parent that loads the right one.
package npm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/target/platform"
)

// ProjectFile describes a package.
const ProjectFile = "package.json"

// Project is a ProjectFile. Its values stay as they were written, because the order of nested keys can matter.
type Project struct {
	Name, Version string
	fields        map[string]json.RawMessage
}

var packageName = regexp.MustCompile(`^(@[a-z0-9-][a-z0-9._-]*/)?[a-z0-9-][a-z0-9._-]*$`)

// ReadProject reads a source's ProjectFile. name and version replace the file's own, unless they are empty.
func ReadProject(fsys fs.FS, name, version string) (p Project, err error) {
	// npm allows 214 characters, of which a platform's name takes some.
	const longestName = 190
	data, err := fs.ReadFile(fsys, ProjectFile)
	if err == nil {
		err = json.NewDecoder(files.DecodeText(bytes.NewReader(data))).Decode(&p.fields)
	}
	if err != nil {
		return p, fmt.Errorf("%s cannot be read: %w", ProjectFile, err)
	}
	p.Name, p.Version = cmp.Or(name, p.text("name")), NormalVersion(cmp.Or(version, p.text("version")))
	switch {
	case p.fields == nil || !packageName.MatchString(p.Name) || len(p.Name) > longestName:
		return p, fmt.Errorf("npm would refuse the name %.64q: give one in lower case, in %s or with --package-name",
			p.Name, ProjectFile)
	case p.Version == "":
		return p, errors.New(ProjectFile + " has no version such as 1.2.0: add one, or give --package-version")
	}
	return p, nil
}

// text returns "" for a field that is not a string.
func (p Project) text(field string) (value string) {
	_ = json.Unmarshal(p.fields[field], &value)
	return value
}

// NormalVersion returns a version as npm publishes it, or "" if npm would refuse it.
func NormalVersion(given string) string {
	version, _, _ := strings.Cut(strings.TrimPrefix(given, "v"), "+")
	if semver.Canonical("v"+version) != "v"+version {
		return ""
	}
	return version
}

// PlatformName ends the name of a platform's package, such as linux-x64-musl.
func PlatformName(target *platform.Platform) string {
	name := target.OS.NodeName + "-" + target.NodeCPUs[0]
	switch {
	case target.Halves != nil:
		return target.OS.NodeName + "-universal"
	case target.OS.ABI == platform.ABIMusl:
		return name + "-musl"
	}
	return name
}

// PlatformNames lists the results of PlatformName.
func PlatformNames() (names []string) {
	for _, target := range platform.All {
		names = append(names, PlatformName(target))
		if target.Musl != nil {
			names = append(names, PlatformName(target.Musl))
		}
	}
	return slices.Sorted(slices.Values(names))
}
