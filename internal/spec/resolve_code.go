package spec

import (
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/cmake"
)

// The values of --visibility.
const (
	hiddenVisibility  = "hidden"
	DefaultVisibility = "default"
)

var (
	buildTypes = []string{"Release", "RelWithDebInfo", "Debug", "MinSizeRel"}
	sanitizers = []string{"address", "thread", "undefined"}
)

// ResolveCode resolves CodeOptions. A default becomes the empty value, so that naming the default changes no output.
func (r *Resolver) ResolveCode() {
	r.resolveBuildType()
	r.resolveSanitizers()
	r.resolveVisibility()
	r.resolveSingleLibrary()
}

func (r *Resolver) resolveVisibility() {
	switch r.Visibility {
	case "":
	case hiddenVisibility:
		r.Visibility = ""
		if r.SingleLibrary != "" {
			r.Problems.Addf("--visibility", "--single-library needs default visibility: drop one of the two")
		}
	case DefaultVisibility:
		if r.Shared {
			r.Problems.Addf("--visibility", "this is for static libraries, and the build is of shared ones: drop it")
		}
	default:
		r.Problems.CheckOneOf("--visibility", r.Visibility, []string{hiddenVisibility, DefaultVisibility})
	}
}

var libraryName = regexp.MustCompile(`^\w[\w+-]*$`)

func (r *Resolver) resolveSingleLibrary() {
	switch {
	case r.SingleLibrary == "":
	case !libraryName.MatchString(r.SingleLibrary):
		r.Problems.Addf("--single-library", "%q is no library's name: "+
			"give the name without lib and .so, such as engines", r.SingleLibrary)
	case r.Shared:
		r.Problems.Addf("--single-library", "it is linked from static libraries: "+
			"drop it, or drop --shared, --cpu all and sycl")
	default:
		r.Visibility = DefaultVisibility
	}
}

func (r *Resolver) resolveBuildType() {
	if r.BuildType == "" {
		return
	}
	for _, name := range buildTypes {
		if strings.EqualFold(name, r.BuildType) {
			r.BuildType = name
		}
	}
	r.Problems.CheckOneOf("--build-type", r.BuildType, buildTypes)
	if slices.Contains(cmake.DefinedNames(r.CMakeArgs.List()), "CMAKE_BUILD_TYPE") {
		r.Problems.Addf("--build-type", "--cmake-args sets CMAKE_BUILD_TYPE too: drop one of the two")
	}
	if r.BuildType == buildTypes[0] {
		r.BuildType = ""
	}
}

func (r *Resolver) resolveSanitizers() {
	slices.Sort(r.Sanitize)
	for _, name := range r.Sanitize {
		r.Problems.CheckOneOf("--sanitize", name, sanitizers)
	}
	if slices.Contains(r.Sanitize, "address") && slices.Contains(r.Sanitize, "thread") {
		r.Problems.Addf("--sanitize", "address and thread cannot share a program: build a tree for each")
	}
	if len(r.Sanitize) > 0 && !r.Platform().OS.HasSanitizers && !r.UsesSystemToolchain() {
		r.Problems.Addf("--sanitize", "the locked toolchain has no sanitizer runtimes for %s: "+
			"drop it, or build on such a machine with --toolchain system", r.Platform().OS.Name)
	}
}

// choosesVisibility matches the CMake arguments with which a user makes symbols visible.
var choosesVisibility = regexp.MustCompile(
	`(?i)(VISIBILITY_PRESET(:\w+)?|-fvisibility)=(default|protected)|-DGGML_SHARED\b`)

// HidesSymbols reports whether a shared library that links the tree must export nothing of ggml.
func (b *Build) HidesSymbols() bool {
	return b.Revision > 0 && !b.Shared && b.Visibility == "" && !choosesVisibility.MatchString(string(b.CMakeArgs))
}
