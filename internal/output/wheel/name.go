package wheel

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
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

// Pure reports whether the wheel works on every platform.
func (n Name) Pure() bool { return slices.Contains(n.Platforms, "any") }

// MacOSReleases returns the nearest versions that pip has a tag for, at or before and at or after a version of macOS.
// Since 11, those are the first releases of each year. Both are empty if the version is not valid.
func MacOSReleases(version string) (earlier, later string) {
	// Apple went from 15 to 26.
	const beforeGap, afterGap = 15, 26
	first, rest, _ := strings.Cut(version, ".")
	major, err := strconv.Atoi(first)
	if err != nil {
		return "", ""
	}
	next := major
	if strings.Trim(rest, "0.") != "" {
		next++
	}
	if next > beforeGap && major < afterGap {
		major, next = beforeGap, afterGap
	}
	return strconv.Itoa(major) + ".0", strconv.Itoa(next) + ".0"
}

// MacOSTag returns the platform tag for a minimum macOS version, such as 11.0.
func MacOSTag(version string) string {
	return "macosx_" + strings.ReplaceAll(version, ".", "_") + "_arm64"
}
