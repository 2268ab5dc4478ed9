package stack

import (
	"strings"

	"slices"

	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/target/backend"
	"dagger/kiln/internal/target/platform"
)

// readVariables skips the variables for engines and backends that are not being built.
func (c command) readVariables(v *spec.Variables, flags spec.Resolved) {
	stacked := c.alone == nil
	for _, checkout := range flags.Checkouts {
		member := c.all.CMake(checkout.Engine)
		if member.OnGGML == nil {
			continue
		}
		prefix := ""
		if stacked {
			prefix = FlagPrefix(member)
		}
		v.Copy(member.OnGGML.RefVariable, prefix+"ref")
		if member.OnGGML.ReadVariables != nil && slices.Contains(flags.Engines, member.Name) {
			member.OnGGML.ReadVariables(v, stacked)
		}
	}
	readBackends(v, flags.Target)
	readCPU(v)
	readGPU(v, flags.Target)
}

// readBackends reads the variables of the backends that have no flag of their own.
func readBackends(v *spec.Variables, flags spec.Target) {
	var enabled []*backend.Backend
	changedBy := ""
	for _, b := range []*backend.Backend{backend.Metal, backend.Vulkan, backend.SYCL, backend.OpenCL, backend.BLAS} {
		on, isSet := v.Bool(b.Option)
		if isSet && on != flags.Has(b) {
			changedBy = b.Option
		}
		// --backends replaces the default backends of Apple's SDK, so the list must name the defaults that stay.
		if on || !isSet && flags.AppleSDK && flags.Has(b) {
			enabled = append(enabled, b)
		}
	}
	if changedBy != "" {
		for _, b := range enabled {
			v.Add(b.Option, "backends", b.Name)
		}
		if len(enabled) == 0 {
			v.Add(changedBy, "backends", spec.CPUOnly)
		}
	}
	if slices.Contains(enabled, backend.BLAS) {
		v.Copy("GGML_BLAS_VENDOR", "blas-vendor")
	}
}

func readCPU(v *spec.Variables) {
	openMP, isSet := v.Bool("GGML_OPENMP")
	if isSet && !openMP {
		v.Add("GGML_OPENMP", "no-openmp", "")
	}
	native := v.When("GGML_NATIVE", "cpu", platform.Native)
	all := v.When("GGML_CPU_ALL_VARIANTS", "cpu", platform.AllCPUs)
	if native && all {
		v.Failf("GGML_NATIVE and GGML_CPU_ALL_VARIANTS exclude each other: unset one")
	}
}

func readGPU(v *spec.Variables, flags spec.Target) {
	v.When(backend.CUDA.Option, "cuda", "")
	v.When(backend.ROCm.Option, "rocm", "")
	cuda := v.AskFor("cuda") || flags.Has(backend.CUDA)
	rocm := v.AskFor("rocm") || flags.Has(backend.ROCm)
	if cuda {
		v.Copy("CMAKE_CUDA_ARCHITECTURES", "gpu-archs")
		if v.Define("CMAKE_CUDA_COMPILER", "CMAKE_CUDA_COMPILER") {
			v.Add("CMAKE_CUDA_COMPILER", "toolchain", spec.System)
		}
	}
	if rocm {
		v.Copy("CMAKE_HIP_ARCHITECTURES", "gpu-archs")
		v.Copy("ROCM_PATH", "rocm-path")
	}
	if cuda || rocm {
		readKernelTuning(v)
	}
}

func readKernelTuning(v *spec.Variables) {
	for _, option := range backend.CUDASwitches {
		variable, _ := backend.CUDAVariable(option)
		v.When(variable, "cuda-options", option)
	}
	variable, _ := backend.CUDAVariable(backend.PeerMaxBatchSize)
	if v.Get(variable) != "" {
		v.Add(variable, "cuda-options", backend.PeerMaxBatchSize+"="+v.Get(variable))
	}
	variable, _ = backend.CUDAVariable(backend.FAQuants)
	if pairs := spec.Items(v.Get(variable)); len(pairs) > 0 {
		v.Add(variable, "cuda-options", backend.FAQuants+"="+strings.Join(pairs, backend.PairSeparator))
	}
}
