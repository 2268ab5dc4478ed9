package stack

import (
	"slices"
	"strings"

	"dagger/kiln/internal/spec"
)

// nameParts follow a dash in the names of upstream's own libraries, as in libggml-cpu-haswell and libllama-common.
var nameParts = strings.Fields(`base common
	blas cann cpu cuda et hexagon hip metal musa opencl openvino rpc sycl virtgpu vulkan webgpu zdnn zendnn
	x64 sse42 sandybridge ivybridge piledriver haswell skylakex cannonlake cascadelake icelake cooperlake zen4
	alderlake sapphirerapids apple_m1 apple_m2_m3 apple_m4`)

// continuesAName reports whether one library's name, a dash and the text can start the name of another library. Each of
// llama.cpp's programs has a library such as libllama-server-impl.
func continuesAName(text string) bool {
	parts := strings.Split(text, "-")
	return slices.Contains(nameParts, parts[0]) || slices.Contains(parts[1:], "impl")
}

// checkLibSuffix refuses a suffix that gives a library the name of a different library in another tree. The loader
// would take one for the other: with "cpu", libggml is named like a CPU backend, and with "cpu-a", like the CPU backend
// of a tree with the suffix "a".
func checkLibSuffix(r *spec.Resolver) {
	if continuesAName(r.LibSuffix) {
		r.Problems.Addf("--lib-suffix", "%q can give a library the name of another tree's, as cpu makes "+
			"libggml-cpu of libggml: choose a name of your own, such as acme", r.LibSuffix)
	}
}

// isUpstreamName reports whether a library of ggml or of an engine can have the name in some tree.
func (c command) isUpstreamName(name string) bool {
	for _, member := range append(c.all.OnGGML(), c.all.GGML()) {
		for _, prefix := range member.LibraryPrefixes {
			if rest, hasPrefix := strings.CutPrefix(name, prefix+"-"); hasPrefix && continuesAName(rest) {
				return true
			}
		}
	}
	return false
}
