package wheel

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Name is what a wheel's file name says.
type Name struct {
	Project, Version string
	// Each combination of these three is one of its tags.
	Pythons, ABIs, Platforms []string
}

var (
	fileName   = regexp.MustCompile(`^([\w.]+)-([\w.!+]+)(?:-\d\w*)?-([\w.]+)-([\w.]+)-([\w.]+)\.whl$`)
	separators = regexp.MustCompile(`[-_.]+`)
	version    = regexp.MustCompile(`^N(\.N)*((a|b|rc)N)?(\.postN)?(\.devN)?(\+[a-z0-9]+(\.[a-z0-9]+)*)?$`)
	number     = regexp.MustCompile(`[1-9]\d*|0`)
)

// ParseName reads a wheel's file name.
func ParseName(name string) (Name, error) {
	match := fileName.FindStringSubmatch(name)
	if match == nil {
		return Name{}, fmt.Errorf("%q is not the name of a wheel", name)
	}
	return Name{match[1], match[2], strings.Split(match[3], "."), strings.Split(match[4], "."), strings.Split(match[5], ".")}, nil
}

// String is the file name.
func (n Name) String() string {
	set := func(tags []string) string {
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(tags))), ".")
	}
	return fmt.Sprintf("%s-%s-%s-%s-%s.whl", Normalize(n.Project), n.Version, set(n.Pythons), set(n.ABIs), set(n.Platforms))
}

// Normalize spells a project's name as file names do.
func Normalize(project string) string {
	return strings.ToLower(separators.ReplaceAllString(project, "_"))
}

// IsVersion reports whether text is a version in the normal form of PEP 440, which a build backend leaves as it is.
func IsVersion(text string) bool {
	public, local, hasLocal := strings.Cut(text, "+")
	if hasLocal {
		local = "+" + local
	}
	return !strings.Contains(text, "N") && version.MatchString(number.ReplaceAllString(public, "N")+local)
}

// Pure reports whether the wheel is for every platform.
func (n Name) Pure() bool { return slices.Contains(n.Platforms, "any") }

// MacOSTag is the platform of a wheel that needs that version of macOS, such as 11.0.
func MacOSTag(version string) string {
	return "macosx_" + strings.ReplaceAll(version, ".", "_") + "_arm64"
}
