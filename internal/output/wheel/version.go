package wheel

import (
	"cmp"
	"regexp"
	"strings"
)

// anyVersion matches each spelling that PEP 440 allows, in lower case.
var anyVersion = regexp.MustCompile(`^v?(?:(?P<epoch>\d+)!)?(?P<release>\d+(?:\.\d+)*)` +
	`(?:[-_.]?(?P<phase>alpha|a|beta|b|rc|c|preview|pre)[-_.]?(?P<pre>\d*))?` +
	`(?P<isPost>-(?P<implicit>\d+)|[-_.]?(?:post|rev|r)[-_.]?(?P<post>\d*))?` +
	`(?P<isDev>[-_.]?dev[-_.]?(?P<dev>\d*))?` +
	`(?:\+(?P<local>[a-z0-9]+(?:[-_.][a-z0-9]+)*))?$`)

var phases = map[string]string{"alpha": "a", "beta": "b", "c": "rc", "pre": "rc", "preview": "rc"}

// NormalVersion returns a version in the normal form of PEP 440, or "" if text is not a version.
func NormalVersion(text string) string {
	match := anyVersion.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil {
		return ""
	}
	part := func(name string) string { return match[anyVersion.SubexpIndex(name)] }
	version := joinSegments(part("release"))
	if epoch := trimZeros(part("epoch")); epoch != "0" {
		version = epoch + "!" + version
	}
	if phase := part("phase"); phase != "" {
		version += cmp.Or(phases[phase], phase) + trimZeros(part("pre"))
	}
	if part("isPost") != "" {
		version += ".post" + trimZeros(part("implicit")+part("post"))
	}
	if part("isDev") != "" {
		version += ".dev" + trimZeros(part("dev"))
	}
	if local := part("local"); local != "" {
		version += "+" + joinSegments(local)
	}
	return version
}

// trimZeros gives 0 for a number that is left out.
func trimZeros(digits string) string { return cmp.Or(strings.TrimLeft(digits, "0"), "0") }

func joinSegments(text string) string {
	segments := separators.Split(text, -1)
	for i, segment := range segments {
		if strings.Trim(segment, "0123456789") == "" {
			segments[i] = trimZeros(segment)
		}
	}
	return strings.Join(segments, ".")
}
