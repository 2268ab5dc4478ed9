package spec

import (
	"slices"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/target/platform"
)

// The values of --libc.
const (
	glibc = "glibc"
	Musl  = "musl"
)

const noStaticMSVC = "kiln cannot build for MSVC's C++ library, which it may not ship: drop this, " +
	"and add --shared for DLLs that MSVC can link"

// resolveLibc resolves --libc. The default becomes the empty value, so that naming the default changes no output.
func (r *Resolver) resolveLibc() {
	given := r.Libc
	r.Libc = ""
	switch {
	case given == "":
	case given == "msvc" && r.Platform().OS.HasMSVC:
		r.Problems.Addf("--libc", noStaticMSVC)
	case !r.Problems.CheckOneOf("--libc", given, []string{glibc, Musl}):
	case r.Platform().Musl == nil:
		r.Problems.CheckUnused(Feature{Name: "Linux", Flags: "--platform " + platform.Default.Name}, "--libc", true)
	case given == Musl && r.UsesSystemToolchain():
		r.Problems.Addf("--libc", "--toolchain system uses this machine's own C library: drop one of the two")
	case given == Musl:
		r.Libc = Musl
	}
}

// checkMSVCRuntime refuses the CMake variable with which users ask for static libraries that suit MSVC.
func (r *Resolver) checkMSVCRuntime() {
	const variable = "CMAKE_MSVC_RUNTIME_LIBRARY"
	if r.Platform().OS.HasMSVC && slices.Contains(cmake.DefinedNames(r.CMakeArgs.List()), variable) {
		r.Problems.Addf(cmakeArgsFlag, "%s: %s", variable, noStaticMSVC)
	}
}
