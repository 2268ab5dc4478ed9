package spec

import (
	"cmp"
	"slices"

	"dagger/kiln/images"
	"dagger/kiln/internal/target/backend"
)

// resolveGPU resolves the options of CUDA and ROCm. Without a lock, the supported architectures are unknown here, so
// the first step that compiles checks them against the compiler.
func (r *Resolver) resolveGPU() {
	hasCUDA, hasROCm := r.Has(backend.CUDA), r.Has(backend.ROCm)
	cudaArchs, hipArchs := r.CUDAArchs(), r.HIPArchs()
	if hasROCm && !hasCUDA {
		cudaArchs, hipArchs = nil, r.GPUArchs
	}
	r.GPUArchs = nil
	if hasCUDA {
		r.resolveCUDAArchs(cudaArchs)
		r.resolveCUDARuntime()
	} else {
		if _, isLocked := r.pair.Backends[backend.CUDA]; !isLocked && r.CUDAVersion != "" {
			r.Problems.Addf("--cuda-version", "it chooses a locked toolkit, and this platform has none: drop it")
		} else {
			r.checkUnused(backend.CUDA, "--cuda", "--cuda-version", r.CUDAVersion != "")
		}
		r.checkUnused(backend.CUDA, "--cuda", "--gpu-archs", len(cudaArchs) > 0)
		r.checkUnused(backend.CUDA, "--cuda", "--cuda-runtime", r.CUDARuntime != "")
	}
	if hasROCm {
		r.GPUArchs = append(r.GPUArchs, r.ParseHIPArchs(hipArchs)...)
	} else {
		r.checkUnused(backend.ROCm, "--rocm", "--gpu-archs", len(hipArchs) > 0)
		r.checkUnused(backend.ROCm, "--rocm", "--rocm-path", r.ROCmPath != "")
	}
	if hasCUDA || hasROCm {
		r.resolveKernelTuning()
	} else {
		r.checkUnused(backend.CUDA, "--cuda", cudaOptionsFlag, len(r.CUDAOptions) > 0)
	}
}

// ParseHIPArchs checks AMD architectures, and returns them sorted.
func (r *Resolver) ParseHIPArchs(wanted []string) []string {
	var archs []string
	for _, text := range wanted {
		arch, err := backend.ParseHIPArch(text)
		r.Problems.Add("--gpu-archs", err)
		archs = append(archs, arch)
	}
	slices.Sort(archs)
	return slices.Compact(archs)
}

func (r *Resolver) resolveCUDAArchs(wanted []string) {
	parse := backend.ParseCUDAArch
	if r.UsesSystemToolchain() {
		if r.CUDAVersion != "" {
			r.Problems.Addf("--cuda-version", "it chooses a locked toolchain, and --toolchain system uses the nvcc "+
				"on PATH: drop one of the two")
		}
	} else if toolkit, ok := r.LockedCUDA(r.CUDAVersion); ok {
		r.Tools.Name = toolkit.Name
		if len(wanted) == 0 {
			wanted = backend.DefaultCUDAArchs(toolkit.CUDAArchs)
		}
		parse = func(text string) (backend.CUDAArch, error) { return backend.CheckCUDAArch(text, toolkit.CUDAArchs) }
	}
	var archs []backend.CUDAArch
	for _, text := range wanted {
		arch, err := parse(text)
		r.Problems.Add("--gpu-archs", err)
		archs = append(archs, arch)
	}
	// Sorted, so that the same set of architectures always gives the same bytes.
	slices.SortFunc(archs, func(a, b backend.CUDAArch) int {
		return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.String(), b.String()))
	})
	for _, arch := range slices.Compact(archs) {
		r.GPUArchs = append(r.GPUArchs, arch.String())
	}
}

func (r *Resolver) resolveCUDARuntime() {
	r.CUDARuntime = cmp.Or(r.CUDARuntime, backend.RuntimeSystem)
	isKnown := r.Problems.CheckOneOf("--cuda-runtime", r.CUDARuntime, backend.CUDARuntimes)
	loadsLibraries := r.Shared || len(r.Programs) > 0
	if isKnown && r.CUDARuntime != backend.RuntimeSystem && !loadsLibraries {
		r.Problems.Addf("--cuda-runtime", "static libraries load nothing themselves: "+
			"add --programs or --shared, or drop --cuda-runtime")
	}
}

// LockedCUDA returns the toolkit for a value of --cuda-version, or reports that there is none.
func (r *Resolver) LockedCUDA(version string) (images.Toolchain, bool) {
	var versions []string
	for _, toolkit := range images.CUDA {
		if version == "" || version == toolkit.CUDAVersion {
			return toolkit, true
		}
		versions = append(versions, toolkit.CUDAVersion, cudaRelease(toolkit))
	}
	r.Problems.CheckOneOf("--cuda-version", version, versions)
	return images.Toolchain{}, false
}

// cudaRelease is the major and minor version of a locked toolkit, such as 12.9.
func cudaRelease(toolkit images.Toolchain) string {
	return toolkit.Lock().Package("cuda-version").Version
}
