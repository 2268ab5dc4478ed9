package spec

import (
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/compile/cmake"
)

// The values of --visibility.
const (
	hiddenVisibility  = "hidden"
	DefaultVisibility = "default"
)

// The values of --debug-info.
const (
	noDebugInfo    = "none"
	splitDebugInfo = "split"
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
	r.resolveDebugInfo()
	r.resolveLibSuffix()
}

// SplitsDebugInfo reports whether the tree has debug information, apart from its programs and shared libraries.
func (s Settings) SplitsDebugInfo() bool { return s.DebugInfo == splitDebugInfo }

func (r *Resolver) resolveDebugInfo() {
	if r.DebugInfo == "" || !r.Problems.CheckOneOf("--debug-info", r.DebugInfo, []string{noDebugInfo, splitDebugInfo}) {
		return
	}
	switch {
	case r.DebugInfo == noDebugInfo && (r.BuildType == "Debug" || r.BuildType == "RelWithDebInfo"):
		r.Problems.Addf("--debug-info", "--build-type %s has debug information: drop one of the two", r.BuildType)
	case r.DebugInfo == noDebugInfo:
		r.DebugInfo = ""
	case !r.Shared && len(r.Programs) == 0 && r.SingleLibrary == "":
		r.Notify("static libraries keep their debug information, because only a linked file has a build ID")
	}
}

var libSuffix = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)

func (r *Resolver) resolveLibSuffix() {
	switch {
	case r.LibSuffix == "":
	case !libSuffix.MatchString(r.LibSuffix):
		r.Problems.Addf("--lib-suffix", "invalid suffix %.80q: give up to 64 letters, digits, - and _, "+
			"without the first dash, such as acme", r.LibSuffix)
	case !r.Shared:
		r.Problems.Addf("--lib-suffix", "this is for shared libraries: add --shared, or drop it; "+
			"--single-library names its library itself")
	}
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

// systemLibrary matches the libraries that a tree or its consumers link, on any platform.
var systemLibrary = regexp.MustCompile(`(?i)^(c|m|mvec|dl|rt|util|resolv|pthread|atomic|z|(std|sup)?c\+\+(abi)?|` +
	`gcc(_s|_eh)?|unwind|g?omp|[altu]b?san|ssl|crypto|cuda(rt)?|cublas(lt)?|(open)?blas|opencl|vulkan(-1)?|` +
	`amdhip64|(hip|roc)blas|sycl|system|objc|(kernel|user|advapi|shell|ole|ws2_)32|ucrt(base)?|msvcrt|ntdll)$`)

func (r *Resolver) resolveSingleLibrary() {
	switch {
	case r.SingleLibrary == "":
	case !libraryName.MatchString(r.SingleLibrary):
		r.Problems.Addf("--single-library", "invalid library name %q: "+
			"give the name without lib and .so, such as engines", r.SingleLibrary)
	case systemLibrary.MatchString(r.SingleLibrary):
		r.Problems.Addf("--single-library", "%s would take the place of the system's library of that name: "+
			"choose another name, such as engines", r.SingleLibrary)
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
		r.Problems.Addf("--sanitize", "the locked toolchain has no sanitizer runtimes for %s: drop it%s",
			r.Platform().OS.Name, r.OrSystemToolchain())
	}
}

// choosesVisibility matches the CMake arguments with which a user makes symbols visible.
var choosesVisibility = regexp.MustCompile(
	`(?i)(VISIBILITY_PRESET(:\w+)?|-fvisibility)=(default|protected)|-DGGML_SHARED\b`)

// HidesSymbols reports whether a shared library that links the tree must export nothing of ggml.
func (b *Build) HidesSymbols() bool {
	return !b.Shared && b.Visibility == "" && !choosesVisibility.MatchString(string(b.CMakeArgs))
}
