package recipe

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"dagger/kiln/internal/files"
	"dagger/kiln/internal/jobs"
	"dagger/kiln/internal/python"
	"dagger/kiln/internal/source"
)

// SGLang is a Python package, and a package of kernels that is compiled against torch.
var SGLang = &Recipe{
	Name: "sglang", Title: "SGLang", Licence: "Apache-2.0",
	Repo: "https://github.com/sgl-project/sglang", Ref: "v0.5.21",
	Marks:        []string{"python/pyproject.toml", "python/sglang"},
	Packages:     sglangPackages,
	MemoryPerJob: fixedMemory(4 * jobs.GiB),
}

// The values of --profile.
const (
	ProfileCPU   = "cpu"
	ProfileCUDA  = "cuda"
	ProfileROCm  = "rocm"
	ProfileIntel = "intel"
)

// Profile is one kind of machine that SGLang has packages for.
type Profile struct {
	// Variant ends the name of the Python package's pyproject file, and KernelVariant that of the kernel's.
	Variant, KernelVariant string
	// Extra brings the dependencies, in those versions that keep them in an extra.
	Extra string
	// TorchIndex has torch for such a machine.
	TorchIndex string
	// Drivers are the libraries that torch or the machine brings.
	Drivers []string
}

// torchIndexes is a variable so that -ldflags -X can point kiln's defaults at a mirror, as the tests do.
var torchIndexes = "https://download.pytorch.org/whl/"

// CUDA12TorchIndex takes the place of the CUDA profile's index for --cuda-version 12.
var CUDA12TorchIndex = torchIndexes + "cu129"

// The last release of SGLang that builds for CUDA 12, and the last whose published packages are for CUDA 12.
const (
	LastSGLangForCUDA12          = "0.5.19"
	LastPublishedSGLangForCUDA12 = "0.5.10"
)

// cuda12Dependencies are the replacements that make the Python package's dependencies those for CUDA 12.
var cuda12Dependencies = []string{
	"cuda-python>=13.0", "cuda-python>=12,<13",
	"nvidia-cutlass-dsl[cu13]", "nvidia-cutlass-dsl",
	"[cu13]", "[cu12]",
}

// Profiles maps the values of --profile to their differences.
var Profiles = map[string]Profile{
	ProfileCPU:   {Variant: "_cpu", KernelVariant: "_cpu", Extra: "srt_cpu", TorchIndex: torchIndexes + "cpu"},
	ProfileCUDA:  {Extra: "all", TorchIndex: torchIndexes + "cu130", Drivers: []string{"libcu*", "libnv*", "libnccl*"}},
	ProfileROCm:  {Variant: "_other", KernelVariant: "_rocm", Extra: "srt_hip", TorchIndex: torchIndexes + "rocm7.0", Drivers: []string{"libamd*", "libhip*", "libhsa*", "libroc*"}},
	ProfileIntel: {Variant: "_xpu", Extra: "srt_xpu", TorchIndex: torchIndexes + "xpu"},
}

// Published reports whether packages are downloaded. There are none for the CPU.
func (w Wheels) Published() bool { return !w.FromSource && w.Profile != ProfileCPU }

// BuildsKernel reports whether the kernel is compiled. Intel's is a project of its own, which SGLang depends on.
func (w Wheels) BuildsKernel() bool { return !w.Published() && w.Profile != ProfileIntel }

// DefaultMarch is the CPU that the kernel is for unless the user's flags name another.
const DefaultMarch = "sapphirerapids"

// March is the -march of the kernel for the CPU.
func (w Wheels) March() string {
	march := DefaultMarch
	for _, flag := range slices.Concat(w.CFlags, w.CXXFlags) {
		if named, given := strings.CutPrefix(flag, "-march="); given {
			march = named
		}
	}
	return march
}

// Where the kernel is from July 2026, and where it was before.
var kernelDirs = []string{"python/sglang/kernels/aot", "sgl-kernel"}

// sglangPackages lists the Python package first: the kernel can lie inside it, and its build leaves files there.
func sglangPackages(fsys fs.FS, s Settings, origin source.Origin) ([]Package, error) {
	pyproject := "python/pyproject" + Profiles[s.Wheels.Profile].Variant + ".toml"
	if !files.Exists(fsys, pyproject) {
		pyproject = sglangPyproject
	}
	project, err := python.ReadProject(fsys, pyproject)
	if err != nil {
		return nil, err
	}
	main := sglangPython(fsys, s.Wheels, origin, project)
	if pyproject != sglangPyproject {
		main.Copies[sglangPyproject] = pyproject
	}
	if !s.Wheels.BuildsKernel() {
		return []Package{main}, nil
	}
	kernel, err := sglangKernel(fsys, s)
	if s.Wheels.Revision > 0 {
		kernel.Torch = sharedTorch(kernel.Torch, project.RuntimePin("torch", main.Extra))
	}
	return []Package{main, kernel}, err
}

const sglangPyproject = "python/pyproject.toml"

// sharedTorch narrows the kernel's requirement by the Python package's pin. A kernel loads only with the torch that it
// was built against, so where the Python package names one version, no other is of use.
func sharedTorch(kernel, pin string) string {
	switch {
	case pin == "":
		return kernel
	case kernel == "torch" || python.IsExact(pin):
		return "torch" + pin
	}
	return kernel + "," + pin
}

func sglangPython(fsys fs.FS, w *Wheels, origin source.Origin, project python.Project) Package {
	p := Package{Dir: "python", Pure: true, Copies: map[string]string{}, Version: w.Version}
	p.FilesFromGit = w.Revision > 0 && project.BuildsWith("setuptools-scm")
	for _, name := range []string{"README.md", "LICENSE"} {
		if !files.Exists(fsys, "python/"+name) && files.Exists(fsys, name) {
			p.Copies["python/"+name] = name
		}
	}
	extra := Profiles[w.Profile].Extra
	if _, has := project.Project.Extras[extra]; has {
		p.Extra = extra
	}
	if w.ForCUDA12 {
		p.Edits = map[string][]string{sglangPyproject: cuda12Dependencies}
	}
	if p.Version == "" && project.Project.Version == "" {
		if p.Version = "0.0.0.dev0"; origin.Commit != "" {
			p.Version += "+g" + origin.ShortCommit(9)
		}
	}
	version := cmp.Or(p.Version, project.Project.Version)
	p.Env = []string{"SETUPTOOLS_SCM_PRETEND_VERSION=" + version, "SGLANG_BUILD_RUST_EXTS=none"}
	return p
}

func sglangKernel(fsys fs.FS, s Settings) (Package, error) {
	profile := Profiles[s.Wheels.Profile]
	variant := "pyproject" + profile.KernelVariant + ".toml"
	i := slices.IndexFunc(kernelDirs, func(dir string) bool { return files.Exists(fsys, path.Join(dir, variant)) })
	if i < 0 {
		return Package{}, fmt.Errorf("it has no kernel for the %s profile, as there is no %s in %s: use a version that has, such as v0.5.21",
			s.Wheels.Profile, variant, strings.Join(kernelDirs, " or "))
	}
	in := func(name string) string { return path.Join(kernelDirs[i], name) }
	project, err := python.ReadProject(fsys, in(variant))
	if err != nil {
		return Package{}, err
	}
	pin, named := project.Pin("torch")
	if !named {
		return Package{}, fmt.Errorf("%s does not say which torch the kernel needs: add it to the requires of its build-system", in(variant))
	}
	p := Package{
		Dir: kernelDirs[i], Copies: map[string]string{}, Torch: "torch" + pin,
		// libgomp is torch's too, and a process must have only one.
		Excluded: append([]string{"libtorch*", "libc10*", "libcaffe2*", "libshm.so", "libgomp*", "libomp*", "libiomp*"}, profile.Drivers...),
		Bundled:  []string{"libnuma"},
	}
	if profile.KernelVariant != "" {
		p.Copies[in("pyproject.toml")] = in(variant)
	}
	switch s.Wheels.Profile {
	case ProfileCPU:
		p.March = s.Wheels.March()
	case ProfileCUDA:
		// The kernel has its own list of GPUs. Without one here, torch's CMake package would ask the builder.
		p.Env, p.Downloads = []string{"TORCH_CUDA_ARCH_LIST=9.0"}, true
		p.Options = []string{"-DSGL_KERNEL_COMPILE_THREADS=" + strconv.Itoa(s.Wheels.NVCCThreads), "-DENABLE_CCACHE=OFF"}
	case ProfileROCm:
		p.Copies[in("setup.py")] = in("setup_rocm.py")
		// A GPU that it can see would win over AMDGPU_TARGET.
		p.Env = []string{"AMDGPU_TARGET=" + s.GPUArchs[0], "PYTORCH_ROCM_ARCH=" + s.GPUArchs[0], "HIP_VISIBLE_DEVICES=-1"}
	}
	return p, nil
}
