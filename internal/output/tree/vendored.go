package tree

import (
	"path/filepath"
	"regexp"
	"slices"

	"dagger/kiln/internal/compile/cmake"
)

// CMake writes a static library into the build directory's copy of the library's source directory.
var vendoredFile = regexp.MustCompile(`/(vendor|third_?party)(/[^/]+)?/[^/]+$`)

// vendoredArchives names the static libraries of third-party code that the tree has only because another library links
// them. Upstream adds such libraries at any time, so a recipe's list of prefixes cannot know them all.
func (s *Selection) vendoredArchives() []string {
	var names []string
	for _, target := range s.libraries {
		isPromised := slices.ContainsFunc(s.promised, func(p promise) bool { return p.target == target })
		if target.Type == cmake.StaticLibrary && !isPromised && vendoredFile.MatchString(target.File) {
			names = append(names, filepath.Base(target.File))
		}
	}
	return names
}
