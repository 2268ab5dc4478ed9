package request

import (
	"slices"

	"dagger/kiln/internal/launcher"
	"dagger/kiln/internal/target"
)

// userArguments lists what the user passes on to CMake and the compilers.
func (r *Request) userArguments() []string {
	if r.Wheels == nil {
		return r.CMakeArgs
	}
	return slices.Concat(r.CMakeArgs, r.Wheels.CFlags, r.Wheels.CXXFlags)
}

// DependsOnBuilderCPU reports whether another machine could compile other code for the request.
func (r *Request) DependsOnBuilderCPU() bool {
	return r.CPU == target.Native || slices.ContainsFunc(r.userArguments(), launcher.TunesForBuilder)
}

// Repeatable reports whether the request, its sources and kiln's locks are all that the output depends on.
func (r *Request) Repeatable() bool {
	if r.DependsOnBuilderCPU() || slices.ContainsFunc(r.userArguments(), launcher.NamesOutsidePath) {
		return false
	}
	if r.Wheels != nil {
		return r.Command != SGLang && len(r.Sources) > 0 && r.Toolchain.Pinned() && !r.AppleSDK
	}
	return r.Toolchain.Hermetic()
}
