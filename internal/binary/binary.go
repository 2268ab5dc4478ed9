// Package binary reads programs, shared libraries and static archives, in ELF or Mach-O. It streams them,
// and needs no tools.
package binary

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/semver"
)

// Format is an object file format.
type Format string

// The formats that this package reads.
const (
	ELF   Format = "ELF"
	MachO Format = "Mach-O"
)

// SymbolPrefix is what the format puts in front of the name of a C function.
func (f Format) SymbolPrefix() string {
	if f == MachO {
		return "_"
	}
	return ""
}

// File is a program, a shared library, or those members of an archive that are for one platform.
type File struct {
	// Name is its path in the directory that was read.
	Name string
	// Platform is what the file's header states, in Docker's spelling. An unknown processor has the format's own name.
	Platform      string
	Format        Format
	Archive       bool
	InstallName   string
	Needs, RPaths []string
	// Floor is the oldest glibc or macOS that it runs on, and CXXFloor the oldest GLIBCXX. They are empty if any does.
	Floor, CXXFloor string
	Signed          bool

	// The rest is read only on request.

	// Defines counts the strong definitions of each symbol of an engine's C interface.
	Defines map[string]int
	// OpenMP lists the runtimes whose functions it calls.
	OpenMP Set
	// CodeSize is in bytes. Extensions lists the instruction sets in that code, beyond the platform's first.
	CodeSize   int64
	Extensions Set
	// GPUCode lists architectures as CMake spells them: 86-real, 86-virtual, gfx942.
	GPUCode Set
}

// Set is a sorted list in which nothing repeats.
type Set []string

// Add adds an item, unless it is empty.
func (s *Set) Add(item string) {
	if i, found := slices.BinarySearch(*s, item); !found && item != "" {
		*s = slices.Insert(*s, i, item)
	}
}

// Older compares two dotted versions. An empty one is older than any other.
func Older(a, b string) bool { return semver.Compare("v"+a, "v"+b) < 0 }

func raise(floor *string, version string) {
	if Older(*floor, version) {
		*floor = version
	}
}

// Finds reports whether the loader would find a library that the file needs among those for which exists is true.
func (f File) Finds(needed string, exists func(name string) bool) bool {
	candidates := []string{needed}
	if rest, searched := strings.CutPrefix(needed, "@rpath/"); searched || !strings.Contains(needed, "/") {
		candidates = nil
		for _, dir := range f.RPaths {
			candidates = append(candidates, dir+"/"+rest)
		}
	}
	return slices.ContainsFunc(candidates, func(candidate string) bool {
		_, rest, _ := strings.Cut(candidate, "/")
		return IsRelative(candidate) && exists(path.Join(path.Dir(f.Name), rest))
	})
}

var relative = regexp.MustCompile(`^(\$ORIGIN|\$\{ORIGIN\}|@loader_path|@executable_path)(/|$)`)

// IsRelative reports whether a directory of a search path follows the binary when that is moved.
func IsRelative(dir string) bool { return relative.MatchString(dir) }
