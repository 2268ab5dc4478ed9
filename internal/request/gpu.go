package request

import (
	"cmp"
	"slices"

	"dagger/kiln/images"
	"dagger/kiln/internal/target"
)

// readGPU reads the flags of CUDA and ROCm. Where there is no lock to go by, the architectures are held
// against the machine's compiler when the first stage that compiles starts.
func (r *Request) readGPU(o Options, p *Problems) {
	cuda, rocm := r.Has(target.CUDA), r.Has(target.ROCm)
	var forCUDA, forROCm []string
	for _, arch := range items(o.GPUArchs) {
		if rocm && !cuda || target.IsHIPArch(arch) {
			forROCm = append(forROCm, arch)
		} else {
			forCUDA = append(forCUDA, arch)
		}
	}
	if cuda {
		r.readCUDA(o, forCUDA, p)
	} else {
		p.needs("--cuda", "CUDA", "--cuda-version", o.CUDAVersion != "")
		p.needs("--cuda", "CUDA", "--gpu-archs", len(forCUDA) > 0)
		p.needs("--cuda", "CUDA", "--cuda-runtime", o.CUDARuntime != "")
	}
	if rocm {
		r.readHIPArchs(forROCm, p)
	} else {
		p.needs("--rocm", "ROCm", "--gpu-archs", len(forROCm) > 0)
		p.needs("--rocm", "ROCm", "--rocm-path", o.ROCmPath != "")
	}
	if cuda || rocm {
		r.readKernelTuning(o, p)
	} else {
		p.needs("--cuda", "CUDA", "--cuda-options", len(o.CUDAOptions) > 0)
	}
}

func (r *Request) readHIPArchs(wanted []string, p *Problems) {
	var archs []string
	for _, text := range wanted {
		arch, err := target.ParseHIPArch(text)
		p.Add("--gpu-archs", err)
		archs = append(archs, arch)
	}
	slices.Sort(archs)
	r.GPUArchs = append(r.GPUArchs, slices.Compact(archs)...)
}

func (r *Request) readCUDA(o Options, wanted []string, p *Problems) {
	parse := target.ParseCUDAArch
	if o.system() {
		if o.CUDAVersion != "" {
			p.Addf("--cuda-version", "it chooses a locked toolchain, and --toolchain system uses the nvcc on PATH: drop one of the two")
		}
	} else if image, ok := lockedCUDA(o.CUDAVersion, p); ok {
		r.Toolchain.Name = image.Name
		if len(wanted) == 0 {
			wanted = target.DefaultCUDAArchs(image.CUDAArchs)
		}
		parse = func(text string) (target.CUDAArch, error) { return target.CheckCUDAArch(text, image.CUDAArchs) }
	}
	var archs []target.CUDAArch
	for _, text := range wanted {
		arch, err := parse(text)
		p.Add("--gpu-archs", err)
		archs = append(archs, arch)
	}
	// In one order, so that the same set always gives the same bytes.
	slices.SortFunc(archs, func(a, b target.CUDAArch) int {
		return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.String(), b.String()))
	})
	for _, arch := range slices.Compact(archs) {
		r.GPUArchs = append(r.GPUArchs, arch.String())
	}

	r.CUDARuntime = cmp.Or(o.CUDARuntime, target.RuntimeSystem)
	if p.oneOf("--cuda-runtime", r.CUDARuntime, target.CUDARuntimes) && r.CUDARuntime != target.RuntimeSystem && !r.Shared && len(o.Programs) == 0 {
		p.Addf("--cuda-runtime", "static libraries load nothing themselves: add --programs or --shared, or drop --cuda-runtime")
	}
}

// readKernelTuning serves ROCm too, for which ggml compiles the same kernels.
func (r *Request) readKernelTuning(o Options, p *Problems) {
	r.CUDAOptions = slices.Sorted(slices.Values(items(o.CUDAOptions)))
	for _, option := range r.CUDAOptions {
		p.Add("--cuda-options", target.CheckCUDAOption(option))
	}
	if slices.Contains(r.CUDAOptions, "force-mmq") && slices.Contains(r.CUDAOptions, "force-cublas") {
		p.Addf("--cuda-options", "force-mmq and force-cublas exclude each other: drop one")
	}
}

func lockedCUDA(version string, p *Problems) (images.Toolchain, bool) {
	var versions []string
	for _, image := range images.CUDA {
		if version == "" || version == image.CUDAVersion {
			return image, true
		}
		versions = append(versions, image.CUDAVersion, cudaRelease(image))
	}
	return images.Toolchain{}, p.oneOf("--cuda-version", version, versions)
}
