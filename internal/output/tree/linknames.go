package tree

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var libraryFile = regexp.MustCompile(
	`^lib(.+?)(?:\.(?:a|so|tbd|dll\.a)(?:\.\d+)*|(?:\.\d+)*\.dylib)$|^(.+)\.(?:dll|lib)$`)

// linkName reduces a library's path, or an -l option, to the name after -l.
func linkName(item string) string {
	if match := libraryFile.FindStringSubmatch(filepath.Base(item)); match != nil {
		return cmp.Or(match[1], match[2])
	}
	return strings.TrimPrefix(filepath.Base(item), "-l")
}

// linkName is like the function, but gives a shared library the name that it has without --lib-suffix. The tree's
// packages keep those names.
func (s *Selection) linkName(item string) string {
	if filepath.Ext(item) == ".a" {
		return linkName(item)
	}
	return strings.TrimSuffix(linkName(item), s.suffix)
}

func (s *Selection) linkNames(items []string) []string {
	var names []string
	for _, item := range items {
		if filepath.Ext(item) != ".o" && filepath.Ext(item) != ".obj" {
			names = append(names, s.linkName(item))
		}
	}
	// CMake adds cudadevrt and culibos to every link with CUDA code, and not every toolkit has them. cudadevrt is for
	// kernels that launch kernels, and culibos is for the static cuBLAS.
	staticBLAS := slices.Contains(names, "cublas_static")
	names = slices.DeleteFunc(names, func(name string) bool {
		// ROCm's packages add clang's own helpers, which GCC 12 has in libgcc.
		return name == "cudadevrt" || name == "culibos" && !staticBLAS || strings.HasPrefix(name, "clang_rt.")
	})
	return keepLast(names)
}

// keepLast drops repeats. A static library must come after all its users, so its last mention counts.
func keepLast(names []string) []string {
	var kept []string
	for i, name := range names {
		if !slices.Contains(names[i+1:], name) {
			kept = append(kept, name)
		}
	}
	return kept
}
