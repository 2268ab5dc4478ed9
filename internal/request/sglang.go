package request

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"dagger/kiln/images"
	"dagger/kiln/internal/recipe"
	"dagger/kiln/internal/source"
	"dagger/kiln/internal/stage"
	"dagger/kiln/internal/target"
	"dagger/kiln/internal/toolchain"
)

// DefaultSGLangArch is what the kernel for ROCm is built for unless --gpu-archs says otherwise.
const DefaultSGLangArch = "gfx942"

func (r *Request) readSGLang(o Options, p *Problems) {
	if r.Platform != target.LinuxAMD64 {
		p.Addf("--toolchain", "SGLang is built on and for %s: use `dagger call`", target.LinuxAMD64)
	}
	w := r.Wheels
	r.readProfile(o, p)
	w.FromSource = o.FromSource
	if w.Version = r.readVersionedSource(recipe.SGLang, o, r.sglangVersion(o), p); w.Version != "" {
		_, err := recipe.PostRelease(w.Version, 1)
		p.Add("--version", err)
	}
	r.readIndexes(o, p)
	r.checkCUDARelease(o, p)
	r.readKernelTarget(o, p)
	if w.BuildsKernel() {
		return
	}
	r.Toolchain = toolchain.Spec{Name: toolchain.None}
	if cmp.Or(o.CFlags, o.CXXFlags, o.CMakeArgs) != "" {
		p.Addf("--profile", "nothing is compiled for %s here, so --cflags, --cxxflags and --cmake-args do nothing: drop them, or use --from-source with cuda or rocm", w.Profile)
	}
	switch given := o.Sources[recipe.SGLang.Name]; w.Profile {
	case recipe.ProfileROCm:
		r.Notices = append(r.Notices, "SGLang publishes no kernel for ROCm, so this wheelhouse has none: --from-source builds it")
	case recipe.ProfileCUDA:
		if r.Sources = nil; given.Dir != nil || given.Repo != "" || w.Version == "" {
			p.Addf("--profile", "cuda downloads a published release: name one with --version, or add --from-source to build this source")
		}
	}
}

func (r *Request) readProfile(o Options, p *Problems) {
	wanted := items([]string{o.Profile, map[bool]string{true: recipe.ProfileCUDA}[o.CUDA], map[bool]string{true: recipe.ProfileROCm}[o.ROCm]})
	if len(wanted) > 1 {
		p.Addf("--profile", "a build has one profile, and this asks for %s: drop all but one", strings.Join(wanted, " and "))
	}
	r.Wheels.Profile = append(wanted, recipe.ProfileCPU)[0]
	p.oneOf("--profile", r.Wheels.Profile, slices.Sorted(maps.Keys(recipe.Profiles)))
}

func namesIndex(o Options) bool {
	return o.IndexURL != "" || o.TorchIndexURL != "" || o.Sources[stage.Wheelhouse].Dir != nil
}

// readIndexes keeps a build that names an index or a wheelhouse away from every other one.
func (r *Request) readIndexes(o Options, p *Problems) {
	w, wheelhouse := r.Wheels, o.Sources[stage.Wheelhouse].Dir
	if w.Wheelhouse = wheelhouse != nil; w.Wheelhouse && !wheelhouse(".") {
		p.Addf("--wheelhouse", "there is no such directory: check its path")
	}
	w.IndexURL, w.TorchIndexURL = r.readIndex("--index-url", o.IndexURL, p), r.readIndex("--torch-index-url", o.TorchIndexURL, p)
	if namesIndex(o) {
		return
	}
	w.TorchIndexURL, w.TorchFromConda = recipe.Profiles[w.Profile].TorchIndex, w.Profile == recipe.ProfileCPU
	if o.CUDAVersion == images.CUDA12.CUDAVersion {
		w.TorchIndexURL = recipe.CUDA12TorchIndex
	}
}

// readIndex returns the address without its login.
func (r *Request) readIndex(flag, address string, p *Problems) string {
	if address == "" {
		return ""
	}
	index, credential, err := source.ParseRepo(address)
	if u, _ := url.Parse(index); err != nil || u == nil || !slices.Contains([]string{"http", "https", "file"}, u.Scheme) {
		p.Addf(flag, "it is not the URL of an index: write it as https://host/simple, and percent-encode any of / ? # @ in a password")
	}
	if credential != "" {
		r.Credentials = append(r.Credentials, credential)
	}
	return index
}

func (r *Request) readKernelTarget(o Options, p *Problems) {
	w, locked := r.Wheels, toolchain.Spec{Name: images.WheelGCC.Name, Addons: []string{images.NUMA.Name}}
	cuda, rocm := w.Profile == recipe.ProfileCUDA && w.FromSource, w.Profile == recipe.ProfileROCm && w.FromSource
	if w.Profile != recipe.ProfileCUDA {
		p.needs("--cuda", "CUDA", "--cuda-version", o.CUDAVersion != "")
	} else if image, ok := lockedCUDA(cmp.Or(o.CUDAVersion, images.CUDA13.CUDAVersion), p); ok {
		locked.Name = "sglang-" + image.Name
	}
	if cuda {
		r.Backends, w.NVCCThreads = []string{target.CUDA}, cmp.Or(o.NVCCThreads, 2)
	} else {
		p.needs("--cuda --from-source", "nvcc", "--nvcc-threads", o.NVCCThreads != 0)
	}
	if o.NVCCThreads < 0 {
		p.Addf("--nvcc-threads", "%d is negative: give a count", o.NVCCThreads)
	}
	if rocm {
		r.Backends, locked = []string{target.ROCm}, toolchain.Spec{Name: images.BuildTools.Name}
		if r.readHIPArchs(items([]string{cmp.Or(strings.Join(o.GPUArchs, ","), DefaultSGLangArch)}), p); len(r.GPUArchs) != 1 {
			p.Addf("--gpu-archs", "SGLang builds its kernel for one AMD architecture: name one")
		}
		p.absolute("--rocm-path", o.ROCmPath)
	} else {
		p.needs("--rocm --from-source", "a kernel for ROCm", "--gpu-archs", len(o.GPUArchs) > 0)
		p.needs("--rocm --from-source", "a kernel for ROCm", "--rocm-path", o.ROCmPath != "")
	}
	if !o.system() {
		r.Toolchain = locked
	}
	r.Toolchain.CUDA, r.Toolchain.ROCm, r.Toolchain.ROCmPath = cuda, rocm, o.ROCmPath
	if cuda || rocm {
		// One compiler of these kernels can take 10 GB and more.
		r.Jobs = cmp.Or(r.Jobs, 1)
	}
}
