// Package binary reads programs, shared libraries and static archives in ELF, Mach-O or PE format. It streams the files
// and runs no external tools.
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
	// PE includes COFF, the format of its object files.
	PE Format = "PE"
)

// SymbolPrefix returns the prefix that the format adds to the name of a C function.
func (f Format) SymbolPrefix() string {
	if f == MachO {
		return "_"
	}
	return ""
}

// File describes a program, a shared library, or the members of an archive that share one platform.
type File struct {
	// Name is the file's path, relative to the directory that was read.
	Name string
	// Platform is the platform in the file's header, in Docker's spelling. An unknown processor keeps the name that the
	// format gives it.
	Platform      string
	Format        Format
	Archive       bool
	InstallName   string
	Needs, RPaths []string
	// Floor is the minimum version of glibc or macOS, and CXXFloor is the minimum version of GLIBCXX. Empty means that
	// any version works.
	Floor, CXXFloor string
	Signed          bool
	// Timestamp is the first time of a compile or a link that a PE file records, in seconds since 1970, or 0.
	Timestamp uint32
	// DLL says that a PE file is a shared library, and Exports lists the symbols that a PE file exports.
	DLL     bool
	Exports []string

	// The remaining fields are set only if the caller asks to read the whole file.

	// Defines counts the strong definitions of each symbol in an engine's C API.
	Defines map[string]int
	// Globals lists an archive's C functions.
	Globals []string
	// OpenMP lists the OpenMP runtimes that the file calls.
	OpenMP Set
	// CodeSize is the size of the machine code in bytes. Extensions lists the instruction set extensions that the code
	// uses beyond the platform's baseline.
	CodeSize   int64
	Extensions Set
	// Levels has the extensions of each higher level of a CPU backend with several levels. Extensions leaves those out.
	Levels []Set
	// GPUCode lists architectures as CMake spells them: 86-real, 86-virtual, gfx942.
	GPUCode Set
	// PTXVersion is the latest version of the PTX ISA in the CUDA code, such as 8.8.
	PTXVersion string
	// CUDAZstd says that some of the CUDA code is compressed with Zstandard.
	CUDAZstd bool
}

// Set is a sorted list without duplicates.
type Set []string

// Add inserts an item. It ignores the empty string.
func (s *Set) Add(item string) {
	i, found := slices.BinarySearch(*s, item)
	if !found && item != "" {
		*s = slices.Insert(*s, i, item)
	}
}

// Older reports whether the dotted version a is older than b. An empty version is older than any other version.
func Older(a, b string) bool { return semver.Compare("v"+a, "v"+b) < 0 }

// raiseMinimum sets minimum to version, if version is newer.
func raiseMinimum(minimum *string, version string) {
	if Older(*minimum, version) {
		*minimum = version
	}
}

// Finds reports whether the dynamic loader would find the needed library through a relative search path. exists reports
// whether a path exists in the directory that was read.
func (f File) Finds(needed string, exists func(name string) bool) bool {
	if f.Format == PE {
		return exists(path.Join(path.Dir(f.Name), needed))
	}
	candidates := []string{needed}
	rest, usesRPath := strings.CutPrefix(needed, "@rpath/")
	if usesRPath || !strings.Contains(needed, "/") {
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

var relativeToBinary = regexp.MustCompile(`^(\$ORIGIN|\$\{ORIGIN\}|@loader_path|@executable_path)(/|$)`)

// IsRelative reports whether a search path entry is relative to the binary, and so stays valid when the binary moves.
func IsRelative(dir string) bool { return relativeToBinary.MatchString(dir) }
