package wheel

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Name holds the fields of a wheel's file name.
type Name struct {
	Project, Version string
	// Each combination of a Python, an ABI and a platform is one of the wheel's tags.
	Pythons, ABIs, Platforms []string
}

var (
	fileName   = regexp.MustCompile(`^([\w.]+)-([\w.!+]+)(?:-\d\w*)?-([\w.]+)-([\w.]+)-([\w.]+)\.whl$`)
	separators = regexp.MustCompile(`[-_.]+`)
)

// ParseName parses a wheel's file name.
func ParseName(name string) (Name, error) {
	match := fileName.FindStringSubmatch(name)
	if match == nil {
		return Name{}, fmt.Errorf("%q is not the name of a wheel", name)
	}
	return Name{
		Project:   match[1],
		Version:   match[2],
		Pythons:   strings.Split(match[3], "."),
		ABIs:      strings.Split(match[4], "."),
		Platforms: strings.Split(match[5], "."),
	}, nil
}

// String returns the wheel's file name.
func (n Name) String() string {
	return fmt.Sprintf("%s-%s-%s-%s-%s.whl",
		Normalize(n.Project), n.Version, joinTags(n.Pythons), joinTags(n.ABIs), joinTags(n.Platforms))
}

// joinTags returns a compressed tag set: the distinct tags, sorted and separated by dots.
func joinTags(tags []string) string {
	sorted := slices.Sorted(slices.Values(tags))
	return strings.Join(slices.Compact(sorted), ".")
}

// Normalize returns a project's name in the form that wheel file names use.
func Normalize(project string) string {
	return strings.ToLower(separators.ReplaceAllString(project, "_"))
}

// number matches a decimal number without leading zeros.
const number = `(0|[1-9]\d*)`

var normalVersion = regexp.MustCompile(`^` + number + `(\.` + number + `)*` +
	`((a|b|rc)` + number + `)?` +
	`(\.post` + number + `)?` +
	`(\.dev` + number + `)?` +
	`(\+[a-z0-9]+(\.[a-z0-9]+)*)?$`)

// IsVersion reports whether text is a version in the normal form of PEP 440, which a build backend will not rewrite.
func IsVersion(text string) bool { return normalVersion.MatchString(text) }

// Pure reports whether the wheel works on every platform.
func (n Name) Pure() bool { return slices.Contains(n.Platforms, "any") }

// MacOSTag returns the platform tag for a minimum macOS version, such as 11.0.
func MacOSTag(version string) string {
	return "macosx_" + strings.ReplaceAll(version, ".", "_") + "_arm64"
}
