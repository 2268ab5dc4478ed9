package sglang

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"dagger/kiln/images"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/target/backend"
	"dagger/kiln/internal/target/toolchain"
)

// resolver resolves one build of SGLang.
type resolver struct {
	*spec.Resolver
	// namesIndex says that the user gave an index or a wheelhouse, which replaces every default index.
	namesIndex bool
}

func resolve(base *spec.Resolver, project *engine.Project, all engine.Catalog) {
	w := &base.Wheels
	if base.Original != nil && base.Original.Request.Wheels.TorchFromConda {
		// The manifest has the default indexes, which the user did not name.
		w.IndexURL, w.TorchIndexURL = "", ""
	}
	r := resolver{Resolver: base, namesIndex: w.IndexURL != "" || w.TorchIndexURL != "" || base.Wheelhouse != ""}
	r.UsesIndex = true
	r.Revision = spec.WheelsRevision
	pair := r.ResolvePlatform()
	r.ResolvePythons(false)
	if pair.IsCross() {
		r.Problems.Addf("--toolchain", "SGLang is built on and for %s: use `dagger call`", pair.Builder.Name)
	}
	r.resolveProfile()
	w.Version = all.ResolveRelease(base, project, r.wantedVersion())
	if w.Version != "" {
		_, err := engine.PostRelease(w.Version, 1)
		r.Problems.Add("--version", err)
	}
	r.resolveIndexes()
	r.checkCUDARelease()
	r.resolveKernel()
	if !buildsKernel(*w) {
		r.resolveWithoutKernel()
	}
	r.ResolveCMakeArgs()
	r.ResolveCompilerFlags()
	if r.Original != nil {
		r.replay()
	}
}

func (r resolver) resolveProfile() {
	names := []string{r.Wheels.Profile}
	if r.CUDA {
		names = append(names, cudaProfile)
	}
	if r.ROCm {
		names = append(names, rocmProfile)
	}
	wanted := spec.Items(names...)
	if len(wanted) > 1 {
		r.Problems.Addf("--profile", "a build has one profile, and this asks for %s: drop all but one",
			strings.Join(wanted, " and "))
	}
	r.Wheels.Profile = cpuProfile
	if len(wanted) > 0 {
		r.Wheels.Profile = wanted[0]
	}
	r.Problems.CheckOneOf("--profile", r.Wheels.Profile, slices.Sorted(maps.Keys(profiles)))
}

func (r resolver) resolveIndexes() {
	w := &r.Wheels
	w.HasWheelhouse = r.Wheelhouse != ""
	if w.HasWheelhouse && !r.Host.Contains(r.Wheelhouse, ".") {
		r.Problems.Addf("--wheelhouse", "there is no such directory: check its path")
	}
	w.IndexURL = r.parseIndex("--index-url", w.IndexURL)
	w.TorchIndexURL = r.parseIndex("--torch-index-url", w.TorchIndexURL)
	if r.namesIndex {
		return
	}
	w.TorchFromConda = w.Profile == cpuProfile
	w.TorchIndexURL = torchIndexes + profiles[w.Profile].torchIndex
	if r.wantsCUDA12() {
		w.TorchIndexURL = torchIndexes + cuda12TorchIndex
	}
}

// parseIndex returns an index's URL without its credentials, which it adds to the build.
func (r resolver) parseIndex(flag, address string) string {
	if address == "" {
		return ""
	}
	index, credential, err := source.ParseRepo(address)
	parsed, urlErr := url.Parse(index)
	if err != nil || urlErr != nil || !slices.Contains([]string{"http", "https", "file"}, parsed.Scheme) {
		r.Problems.Addf(flag, "it is not the URL of an index: "+
			"write it as https://host/simple, and percent-encode any of / ? # @ in a password")
	}
	if credential != "" {
		r.Credentials = append(r.Credentials, credential)
	}
	return index
}

// resolveKernel resolves the options of the kernel's GPU, and chooses the toolchain.
func (r resolver) resolveKernel() {
	w := &r.Wheels
	cuda := w.Profile == cudaProfile && w.FromSource
	rocm := w.Profile == rocmProfile && w.FromSource

	r.Tools = toolchain.Spec{Name: images.WheelGCC.Name, Addons: []string{images.NUMA.Name}}
	r.resolveCUDA(cuda)
	r.resolveROCm(rocm)
	if r.UsesSystemToolchain() {
		r.Tools = toolchain.Spec{Name: toolchain.System}
	}
	r.Tools.CUDA = cuda
	r.Tools.ROCm = rocm
	r.Tools.ROCmPath = r.ROCmPath
	if cuda || rocm {
		// One compiler of these kernels can take more than 10 GB.
		r.DefaultJobs = 1
	}
}

func (r resolver) resolveCUDA(compiles bool) {
	w := &r.Wheels
	if w.Profile != cudaProfile {
		r.Problems.CheckUnused(spec.Feature{Name: "CUDA", Flags: "--cuda"}, "--cuda-version", r.CUDAVersion != "")
	} else if toolkit, isLocked := r.LockedCUDA(cmp.Or(r.CUDAVersion, images.CUDA13.CUDAVersion)); isLocked {
		r.Tools.Name = "sglang-" + toolkit.Name
	}
	if compiles {
		r.Backends = []string{backend.CUDA.Name}
		w.NVCCThreads = cmp.Or(w.NVCCThreads, 2)
	} else {
		nvcc := spec.Feature{Name: "nvcc", Flags: "--cuda --from-source"}
		r.Problems.CheckUnused(nvcc, "--nvcc-threads", w.NVCCThreads != 0)
	}
	if w.NVCCThreads < 0 {
		r.Problems.Addf("--nvcc-threads", "%d is negative: give a count", w.NVCCThreads)
	}
}

func (r resolver) resolveROCm(compiles bool) {
	if !compiles {
		kernel := spec.Feature{Name: "a kernel for ROCm", Flags: "--rocm --from-source"}
		r.Problems.CheckUnused(kernel, "--gpu-archs", len(r.GPUArchs) > 0)
		r.Problems.CheckUnused(kernel, "--rocm-path", r.ROCmPath != "")
		return
	}
	r.Backends = []string{backend.ROCm.Name}
	r.Tools = toolchain.Spec{Name: images.BuildTools.Name}
	if len(r.GPUArchs) == 0 {
		r.GPUArchs = []string{spec.DefaultSGLangArch}
	}
	r.GPUArchs = r.ParseHIPArchs(r.GPUArchs)
	if len(r.GPUArchs) != 1 {
		r.Problems.Addf("--gpu-archs", "SGLang builds its kernel for one AMD architecture: name one")
	}
	r.Problems.CheckAbsolute("--rocm-path", r.ROCmPath)
}

func (r resolver) resolveWithoutKernel() {
	w := r.Wheels
	r.Tools = toolchain.Spec{Name: toolchain.None}
	if w.CFlags != "" || w.CXXFlags != "" || r.CMakeArgs != "" {
		r.Problems.Addf("--profile", "nothing is compiled for %s here, so --cflags, --cxxflags and --cmake-args "+
			"do nothing: drop them, or use --from-source with cuda or rocm", w.Profile)
	}
	switch w.Profile {
	case rocmProfile:
		r.Notify("SGLang publishes no kernel for ROCm, so this wheelhouse has none: --from-source builds it")
	case cudaProfile:
		r.Checkouts = nil
		given := r.Source(name)
		if given.Dir != "" || given.Repo != "" || len(given.Patches) > 0 || w.Version == "" {
			r.Problems.Addf("--profile", "cuda downloads a published release: "+
				"name one with --version, or add --from-source to build this source")
		}
	}
}
