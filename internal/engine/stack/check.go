package stack

import (
	"regexp"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/spec"
)

// checkSingleLibrary refuses a name that an engine already uses, since -l would then find the single library.
func (c command) checkSingleLibrary(r *spec.Resolver) {
	for _, name := range append([]string{engine.GGMLName}, r.Engines...) {
		for _, library := range c.all.CMake(name).Libraries(r.Settings) {
			if library.Name == r.SingleLibrary {
				r.Problems.Addf("--single-library", "the tree already has a library %s: choose another name",
					library.Name)
				return
			}
		}
	}
	if c.isUpstreamName(r.SingleLibrary) {
		r.Problems.Addf("--single-library", "%s is named like a library of upstream's, so the loader would confuse "+
			"the two: choose another name", r.SingleLibrary)
	}
}

var addsPrograms = regexp.MustCompile(`_BUILD_(TESTS|EXAMPLES|TOOLS|APP)$`)

// checkCMakeOptions refuses the options that would have no effect.
func (c command) checkCMakeOptions(r *spec.Resolver) {
	for _, name := range append([]string{engine.GGMLName}, r.Engines...) {
		for _, unsupported := range c.all.CMake(name).Unsupported {
			unsupported.Check(r)
		}
	}
	for _, option := range cmake.DefinedNames(r.CMakeArgs.List()) {
		if addsPrograms.MatchString(option) && r.TurnsOn(option) && len(r.Programs) == 0 {
			r.Notify(option + " only defines programs, and kiln compiles those that --programs names: " +
				"add --programs all")
		}
	}
}
