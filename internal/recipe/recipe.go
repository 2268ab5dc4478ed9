// Package recipe says, one file for each engine, what kiln builds from a source and stages from the build.
// A recipe names only starting points: what they link and include is found in the build itself.
package recipe

import (
	"io/fs"
	"regexp"
	"slices"

	"dagger/kiln/internal/cmake"
	"dagger/kiln/internal/source"
	"dagger/kiln/internal/target"
)

// Settings are the choices that one engine's build depends on.
type Settings struct {
	target.Target
	Server   bool     `json:"server,omitempty"`
	OpenSSL  bool     `json:"openssl,omitempty"`
	WebP     bool     `json:"webp,omitempty"`
	WebM     bool     `json:"webm,omitempty"`
	MPI      bool     `json:"mpi,omitempty"`
	Programs []string `json:"programs,omitempty"`
	// OwnGGML says that the engine is built on the ggml of its own source, and not on llama.cpp's.
	OwnGGML bool `json:"ownGGML,omitempty"`
	// ExportPrivateAPI makes a shared ggml export the functions of its private headers, for an engine that calls them.
	ExportPrivateAPI bool `json:"exportPrivateAPI,omitempty"`
	// Wheels is set for an engine that is built as wheels.
	Wheels *Wheels `json:"wheels,omitempty"`
}

// Recipe describes one engine.
type Recipe struct {
	// Name is the engine's name in commands and stages, Title its name upstream, and Short starts its flags in a stack.
	Name, Title, Short string
	// Repo and Ref are the default source.
	Repo, Ref string
	// Licence is the SPDX identifier of upstream's own code.
	Licence string
	// Marks are files that every version of the source has.
	Marks []string
	// Dir, if set, is where a larger checkout has the source. Sparse, if set, lists all that is needed of that checkout.
	Dir    string
	Sparse []string
	// OptionPrefix starts the CMake options that no other stage needs to see.
	OptionPrefix string
	// ProgramPrefixes start the names of its programs.
	ProgramPrefixes []string
	// ProgramOptions maps the programs that exist only with a CMake option to that option.
	ProgramOptions map[string]string
	// BuildsTests says that --programs can name the programs in the source's tests/.
	BuildsTests bool
	// SystemGGML is the option that builds the engine on an installed ggml.
	SystemGGML string
	// VersionVariables are the CMake variables that have held the version, in order of preference.
	VersionVariables []string
	// ReadsGGMLSource says that it includes ggml's private headers from its own ggml/ directory, which must
	// therefore hold the ggml that it links.
	ReadsGGMLSource bool
	// PrivateCXX names an archive whose interface is plain C, so that kiln may rename any C++ symbol in it.
	PrivateCXX string
	// Vendored has the prefixes of the C symbols of other projects' code that the engine compiles in and stages no
	// header for. kiln keeps these symbols private to the engine, so that a program can have its own copy.
	Vendored []string
	// StackedCode has patterns for the files that are compiled on llama.cpp's ggml in a stack.
	// StackMacros are defined for those files.
	StackedCode, StackMacros []string
	// StackAdvice, if set, adds to the remedy for names that the stack's ggml lacks.
	StackAdvice func(missing []string) string
	// Submodule, if set, reports whether the build reads the submodule in a directory.
	Submodule func(s Settings, directory string) bool
	// Libraries lists what users link. Whatever these link is staged with them.
	Libraries func(Settings) []Library
	// Packages is set in place of Libraries and Options for an engine that is built as wheels.
	Packages func(fs.FS, Settings, source.Origin) ([]Package, error)
	// Options are the CMake arguments.
	Options func(Settings, source.Origin) []string
	// Prelude is CMake code to run right after the project() call.
	Prelude string
	// Configured, if set, refuses a configured build that is not what was asked for.
	Configured func(project *cmake.Project, buildDir string, s Settings) error
	// Prepare, if set, adjusts the build's private copy of the source.
	Prepare func(dir string, s Settings) error
	// Inspect, if set, refuses a source that cannot be built as asked.
	Inspect func(fs.FS, Settings) error
	// MaxName, if set, reads from the source the GGML_MAX_NAME that it needs.
	MaxName func(fs.FS) (int, error)
	// MemoryPerJob is what to set aside for one compiler, in bytes.
	MemoryPerJob func(Settings) int64
}

// Library is one library that a recipe promises.
type Library struct {
	// Name is its name in the tree, which is also its CMake target's unless the source has only Target.
	Name, Target string
	// Public headers go into include/. Helpers keep their source paths under include/<Title>/,
	// and the directory of the first is on the library's include path. Both are patterns, of which the first must match.
	Public, Helpers []string
	// CompileFlags and LinkFlags are what its users must pass besides directories, definitions and libraries.
	CompileFlags, LinkFlags []string
	// Needs names a library that this one must link, where upstream would quietly go on without it.
	Needs Need
	// Optional says that only some versions have the library.
	Optional bool
}

// Need is a dependency that a flag asked for.
type Need struct {
	// AnyOf lists the names that it can have.
	AnyOf  []string
	Remedy string
}

// Engines lists the recipes that build on ggml. A stack takes its ggml from the first.
var Engines = []*Recipe{Llama, Whisper, StableDiffusion}

// All lists the recipes.
var All = slices.Concat([]*Recipe{GGML}, Engines, []*Recipe{ROCSHMEM, SGLang, PyTorch})

// Get returns the recipe of that name, or nil.
func Get(name string) *Recipe { return find(func(r *Recipe) bool { return r.Name == name }) }

// Titled returns the recipe with that title, or nil.
func Titled(title string) *Recipe { return find(func(r *Recipe) bool { return r.Title == title }) }

func find(matches func(*Recipe) bool) *Recipe {
	if i := slices.IndexFunc(All, matches); i >= 0 {
		return All[i]
	}
	return nil
}

var releaseTag = regexp.MustCompile(`^(refs/tags/)?v\d+\.\d+\.\d+$`)

// releaseOptions turn off the option that adds -dev to the version, if the source is a release.
func releaseOptions(option string, origin source.Origin) []string {
	if !releaseTag.MatchString(origin.Ref) {
		return nil
	}
	return []string{target.Switch(option, false)}
}

func fixedMemory(bytes int64) func(Settings) int64 { return func(Settings) int64 { return bytes } }
