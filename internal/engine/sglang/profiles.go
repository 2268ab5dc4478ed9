package sglang

import (
	"slices"
	"strings"

	"dagger/kiln/internal/spec"
)

// The values of --profile.
const (
	cpuProfile   = "cpu"
	cudaProfile  = "cuda"
	rocmProfile  = "rocm"
	intelProfile = "intel"
)

// profile is one kind of machine that SGLang has packages for.
type profile struct {
	// variant ends the name of the Python package's pyproject file, and kernelVariant ends the name of the kernel's.
	variant, kernelVariant string
	// extra has the dependencies, in the versions that keep their dependencies in an extra.
	extra string
	// torchIndex is the index below torchIndexes that has torch for the machine.
	torchIndex string
	// drivers has patterns for the libraries that torch or the machine provides.
	drivers []string
}

// torchIndexes is a variable so that -ldflags -X can point kiln's defaults at a mirror, as the tests do.
var torchIndexes = "https://download.pytorch.org/whl/"

// cuda12TorchIndex replaces the CUDA profile's torchIndex for --cuda-version 12.
const cuda12TorchIndex = "cu129"

var profiles = map[string]profile{
	cpuProfile:  {variant: "_cpu", kernelVariant: "_cpu", extra: "srt_cpu", torchIndex: "cpu"},
	cudaProfile: {extra: "all", torchIndex: "cu130", drivers: []string{"libcu*", "libnv*", "libnccl*"}},
	rocmProfile: {
		variant: "_other", kernelVariant: "_rocm", extra: "srt_hip", torchIndex: "rocm7.0",
		drivers: []string{"libamd*", "libhip*", "libhsa*", "libroc*"},
	},
	intelProfile: {variant: "_xpu", extra: "srt_xpu", torchIndex: "xpu"},
}

// isPublished reports whether packages are downloaded. SGLang publishes no packages for the CPU.
func isPublished(w spec.Wheels) bool { return !w.FromSource && w.Profile != cpuProfile }

// buildsKernel reports whether the kernel is compiled. Intel's kernel is a separate project, which SGLang depends on.
func buildsKernel(w spec.Wheels) bool { return !isPublished(w) && w.Profile != intelProfile }

// defaultMarch is the CPU that the kernel is for, unless the user's flags name another CPU.
const defaultMarch = "sapphirerapids"

// march returns the -march of the kernel for the CPU.
func march(w spec.Wheels) string {
	for _, flag := range slices.Backward(slices.Concat(w.CFlags.List(), w.CXXFlags.List())) {
		if named, isMarch := strings.CutPrefix(flag, "-march="); isMarch {
			return named
		}
	}
	return defaultMarch
}
