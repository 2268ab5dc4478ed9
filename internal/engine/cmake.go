package engine

import (
	"io/fs"
	"regexp"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/compile/jobs"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/target/toolchain"
)

// GGMLName is the name of the engine that the engines with OnGGML are built on.
const GGMLName = "ggml"

// BindingName is the name of the engine that stands for a user's binding.
const BindingName = "binding"

// BindingCommand builds a user's binding.
const BindingCommand = "build-binding"

// CMake is an engine that is built as a tree. It names only starting points: kiln asks the configured build what the
// libraries link and include.
type CMake struct {
	Project

	// Libraries lists what users link. The tree also gets whatever these libraries link.
	Libraries func(spec.Settings) []Library
	// LibraryPrefixes start the names of all the engine's libraries, after "lib".
	LibraryPrefixes []string
	// VersionVariables lists the CMake variables that have held the version, in order of preference.
	VersionVariables []string
	// ProgramOptions maps each program that exists only with a CMake option to that option.
	ProgramOptions map[string]string
	// Unsupported lists the CMake options that cannot take effect in kiln's build.
	Unsupported []Unsupported
	// BuildsTests says that --programs can name the programs in the source's tests/.
	BuildsTests bool
	// Costs lists the files that take the most time or memory.
	Costs []jobs.Cost

	// Prepare, if set, edits the build's private copy of the source.
	Prepare func(dir string, settings spec.Settings) error
	// Options returns the CMake arguments.
	Options func(spec.Settings, source.Origin) []string
	// Remarks, if set, returns what the summary must tell the user about the engine's part.
	Remarks func(*cmake.Project, spec.Settings) []string
	// ToolOptions, if set, returns the CMake arguments that name tools.
	ToolOptions func(spec.Settings, Builder) []string
	// Prelude is CMake code that runs right after the project() call.
	Prelude string
	// Configured, if set, refuses a configured build that is not what was asked for.
	Configured func(project *cmake.Project, buildDir string, settings spec.Settings) error

	// OnGGML is set for an engine that is built on kiln's ggml.
	OnGGML *OnGGML
	// Install is set for an engine whose tree has upstream's own install layout.
	Install *Install
}

// IsGGML reports whether the engine is ggml itself.
func (c *CMake) IsGGML() bool { return c.Name == GGMLName }

// Builder describes the tools of a build to ToolOptions.
type Builder struct {
	Tools toolchain.Tools
	// MPIPath is the value of --mpi.
	MPIPath string
	// Kiln is the path of this program, which is also the compiler launcher.
	Kiln string
}

// OnGGML holds what only the engines on ggml have.
type OnGGML struct {
	// Short starts the engine's flags in a stack, and the names of its C functions.
	Short string
	// CXXHeader says that the engine's main header does not compile as C.
	CXXHeader bool
	// SystemGGML is the CMake option that builds the engine on an installed ggml.
	SystemGGML string
	// OptionPrefix starts the CMake options that no other engine reads.
	OptionPrefix string
	// ProgramPrefixes start the names of the engine's programs.
	ProgramPrefixes []string

	// Flags lists the options that concern only this engine, and Resolve, if set, checks those options.
	Flags   []spec.Option
	Resolve func(*spec.Resolver)
	// RefVariable is the script variable with the engine's ref. ReadVariables, if set, reads the engine's other
	// variables.
	RefVariable   string
	ReadVariables func(variables *spec.Variables, stacked bool)

	// WebUIDir, if set, is the directory of the source that --web-ui replaces.
	WebUIDir string
	// CheckWebUI, which goes with WebUIDir, refuses a build whose programs and shared libraries lack the web UI.
	// binaries has the paths of those.
	CheckWebUI func(project *cmake.Project, ui fs.FS, binaries []string) error

	// ReadsGGMLSource says that the engine includes ggml's private headers from its own ggml/ directory. That directory
	// must therefore hold the ggml that the engine links.
	ReadsGGMLSource bool
	// MaxName, if set, reads from the source the GGML_MAX_NAME that the engine needs.
	MaxName func(fs.FS) (int, error)

	// PrivateCXX names a static library whose interface is plain C, so that kiln may rename any of its C++ symbols.
	PrivateCXX string
	// Vendored has the prefixes of the C symbols of third-party code that the engine compiles in and installs no header
	// for. kiln keeps these symbols private to the engine, so that a program can have its own copy of that code.
	Vendored []string

	// StackedCode has patterns for the files that a stack compiles on another engine's ggml. StackMacros are defined
	// for those files.
	StackedCode, StackMacros []string
	// StackAdvice, if set, adds to the remedy for names that the stack's ggml lacks.
	StackAdvice func(missing []string) string
}

// Install describes upstream's own install, which replaces the files of the same names in the engine's part.
type Install struct {
	// Prefix is CMAKE_INSTALL_PREFIX.
	Prefix string
	// Finish edits the installed files in dir, or refuses them.
	Finish func(dir string, settings spec.Settings) error
}

// Library is one library that an engine promises.
type Library struct {
	// Name is the library's name in the tree, and its CMake target. Target is the target in versions without Name.
	Name, Target string
	// Public and Helpers are patterns for headers, and the first pattern of each must match. Public headers go into
	// include/. Helpers keep their source paths below include/<Title>/, and the first pattern's directory is on the
	// library's include path.
	Public, Helpers []string
	// CompileFlags and LinkFlags are what a consumer must pass besides directories, definitions and libraries.
	CompileFlags, LinkFlags []string
	// Needs names a library that this library must link, where upstream would silently go on without it.
	Needs Need
	// Optional says that only some versions have the library.
	Optional bool
}

// HasCInterface reports whether a library's users need none of its C++ helper headers.
func (l Library) HasCInterface() bool { return l.Public != nil || l.Helpers == nil }

// Need is a dependency that a flag asked for.
type Need struct {
	// AnyOf lists the names that the dependency can have.
	AnyOf  []string
	Remedy string
}

// ReleaseTag matches the tag of a release.
var ReleaseTag = regexp.MustCompile(`^v\d+\.\d+\.\d+$`)

// ReleaseOptions turns off the CMake option that adds -dev to the version, if the source is a release.
func ReleaseOptions(option string, origin source.Origin) []string {
	if origin.Tag(ReleaseTag) == "" {
		return nil
	}
	return []string{cmake.Switch(option, false)}
}
