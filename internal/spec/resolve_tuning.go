package spec

import (
	"slices"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/target/backend"
)

const cudaOptionsFlag = "--cuda-options"

// resolveKernelTuning also serves ROCm, for which ggml compiles the same kernels.
func (r *Resolver) resolveKernelTuning() {
	var options, names []string
	for _, given := range r.CUDAOptions {
		option, err := backend.ParseCUDAOption(given)
		r.Problems.Add(cudaOptionsFlag, err)
		if err == nil {
			options = append(options, option)
		}
	}
	slices.Sort(options)
	r.CUDAOptions = slices.Compact(options)
	for _, option := range r.CUDAOptions {
		name := backend.CUDAOptionName(option)
		if slices.Contains(names, name) {
			r.Problems.Addf(cudaOptionsFlag, "%s is given twice: %s", name, remedyForRepeat(name))
			continue
		}
		names = append(names, name)
		r.checkNotOverridden(name)
	}
	for _, pair := range backend.CUDAConflicts {
		if slices.Contains(names, pair[0]) && slices.Contains(names, pair[1]) {
			r.Problems.Addf(cudaOptionsFlag, "%s and %s exclude each other: drop one", pair[0], pair[1])
		}
	}
}

func remedyForRepeat(name string) string {
	if name == backend.FAQuants {
		return "give it once, and join the pairs with " + backend.PairSeparator
	}
	return "drop one"
}

// checkNotOverridden refuses the --cmake-args that would take the effect of a name in --cuda-options away.
func (r *Resolver) checkNotOverridden(name string) {
	defined := cmake.DefinedNames(r.CMakeArgs.List())
	refuse := func(variable string) {
		r.Problems.Addf(cudaOptionsFlag, "%s conflicts with %s in --cmake-args: drop one", name, variable)
	}
	if variable, _ := backend.CUDAVariable(name); slices.Contains(defined, variable) {
		refuse(variable)
	}
	for _, pair := range backend.CUDAConflicts {
		if i := slices.Index(pair[:], name); i >= 0 {
			if rival, _ := backend.CUDAVariable(pair[1-i]); r.TurnsOn(rival) {
				refuse(rival)
			}
		}
	}
	const flashAttention = "GGML_CUDA_FA"
	isForAttention := name == backend.FAQuants || name == backend.FAAllQuants
	if isForAttention && slices.Contains(defined, flashAttention) && !r.TurnsOn(flashAttention) {
		refuse(flashAttention)
	}
}
