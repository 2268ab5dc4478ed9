package sglang

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"dagger/kiln/internal/compile/python"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/files"
)

const mainPyproject = "python/pyproject.toml"

// packages lists the Python package first, because the kernel can be inside that package, and the kernel's build leaves
// files there.
func packages(fsys fs.FS, s spec.Settings, origin source.Origin) ([]engine.Package, error) {
	pyproject := "python/pyproject" + profiles[s.Wheels.Profile].variant + ".toml"
	if !files.Exists(fsys, pyproject) {
		pyproject = mainPyproject
	}
	project, err := python.ReadProject(fsys, pyproject)
	if err != nil {
		return nil, err
	}
	main := pythonPackage(fsys, s.Wheels, origin, project)
	if pyproject != mainPyproject {
		main.Copies[mainPyproject] = pyproject
	}
	if !buildsKernel(s.Wheels) {
		return []engine.Package{main}, nil
	}
	kernel, err := kernelPackage(fsys, s, pyprojectFile{pyproject, project}, main.Extra)
	if err != nil {
		return nil, err
	}
	return []engine.Package{main, kernel}, nil
}

// pyprojectFile is a project with its path in the source, which errors name.
type pyprojectFile struct {
	name string
	python.Project
}

// torchFor returns the requirement for the torch that suits both the kernel and the Python package with an extra.
func torchFor(ctx context.Context, i python.Interpreter, kernel, main pyprojectFile, extra string) (string, error) {
	pin, applies, err := kernel.Pin(ctx, i, "torch")
	if err != nil {
		return "", fmt.Errorf("%s: %w", kernel.name, err)
	}
	if !applies {
		return "", fmt.Errorf("%s requires torch only by URL, or for another platform or Python version: "+
			"choose another --python, or add a version of torch to the requires of its build-system", kernel.name)
	}
	runtimePin, err := main.RuntimePin(ctx, i, "torch", extra)
	if err != nil {
		return "", fmt.Errorf("%s: %w", main.name, err)
	}
	return sharedTorch("torch"+pin, runtimePin), nil
}

// sharedTorch narrows the kernel's requirement by the Python package's pin. A kernel loads only with the torch that it
// was built against, so if the Python package names one version, no other version is of use.
func sharedTorch(kernel, pin string) string {
	switch {
	case pin == "":
		return kernel
	case kernel == "torch" || python.IsExact(pin):
		return "torch" + pin
	}
	return kernel + "," + pin
}

// cuda12Dependencies has the replacements that turn the Python package's dependencies into those for CUDA 12.
var cuda12Dependencies = []string{
	"cuda-python>=13.0", "cuda-python>=12,<13",
	"nvidia-cutlass-dsl[cu13]", "nvidia-cutlass-dsl",
	"[cu13]", "[cu12]",
}

func pythonPackage(fsys fs.FS, w spec.Wheels, origin source.Origin, project python.Project) engine.Package {
	p := engine.Package{Dir: "python", Pure: true, Copies: map[string]string{}, Version: w.Version}
	p.FilesFromGit = project.BuildsWith("setuptools-scm")
	for _, name := range []string{"README.md", "LICENSE"} {
		if !files.Exists(fsys, "python/"+name) && files.Exists(fsys, name) {
			p.Copies["python/"+name] = name
		}
	}
	extra := profiles[w.Profile].extra
	if _, hasExtra := project.Project.Extras[extra]; hasExtra {
		p.Extra = extra
	}
	if w.ForCUDA12 {
		p.Edits = map[string][]string{mainPyproject: cuda12Dependencies}
	}
	if p.Version == "" && project.Project.Version == "" {
		p.Version = "0.0.0.dev0"
		if origin.Commit != "" {
			p.Version += "+g" + origin.ShortCommit(9)
		}
	}
	version := cmp.Or(p.Version, project.Project.Version)
	p.Env = []string{"SETUPTOOLS_SCM_PRETEND_VERSION=" + version, "SGLANG_BUILD_RUST_EXTS=none"}
	return p
}

// kernelDirs lists where the kernel is since July 2026, and where it was before.
var kernelDirs = []string{"python/sglang/kernels/aot", "sgl-kernel"}

// torchLibraries has patterns for the libraries that torch provides. A process must have only one OpenMP runtime.
var torchLibraries = []string{"libtorch*", "libc10*", "libcaffe2*", "libshm.so", "libgomp*", "libomp*", "libiomp*"}

func kernelPackage(fsys fs.FS, s spec.Settings, main pyprojectFile, extra string) (engine.Package, error) {
	profile := profiles[s.Wheels.Profile]
	variant := "pyproject" + profile.kernelVariant + ".toml"
	i := slices.IndexFunc(kernelDirs, func(dir string) bool { return files.Exists(fsys, path.Join(dir, variant)) })
	if i < 0 {
		return engine.Package{}, fmt.Errorf("it has no kernel for the %s profile, as there is no %s in %s: "+
			"use a version that has one, such as v0.5.21", s.Wheels.Profile, variant, strings.Join(kernelDirs, " or "))
	}
	in := func(name string) string { return path.Join(kernelDirs[i], name) }
	project, err := python.ReadProject(fsys, in(variant))
	if err != nil {
		return engine.Package{}, err
	}
	if !project.Requires("torch") {
		return engine.Package{}, fmt.Errorf("%s does not say which torch the kernel needs: "+
			"add torch to the requires of its build-system", in(variant))
	}
	p := engine.Package{
		Dir:      kernelDirs[i],
		Copies:   map[string]string{},
		Excluded: slices.Concat(torchLibraries, profile.drivers),
		Torch: func(ctx context.Context, i python.Interpreter) (string, error) {
			return torchFor(ctx, i, pyprojectFile{in(variant), project}, main, extra)
		},
	}
	if profile.kernelVariant != "" {
		p.Copies[in("pyproject.toml")] = in(variant)
	}
	switch s.Wheels.Profile {
	case cpuProfile:
		p.March = march(s.Wheels)
	case cudaProfile:
		// The kernel has its own list of GPUs. Without a list here, torch's CMake package would ask the builder.
		p.Env = []string{"TORCH_CUDA_ARCH_LIST=9.0"}
		p.Options = []string{
			"-DSGL_KERNEL_COMPILE_THREADS=" + strconv.Itoa(s.Wheels.NVCCThreads), "-DENABLE_CCACHE=OFF",
		}
		p.Downloads = true
	case rocmProfile:
		p.Copies[in("setup.py")] = in("setup_rocm.py")
		// A visible GPU would override AMDGPU_TARGET.
		arch := s.GPUArchs[0]
		p.Env = []string{"AMDGPU_TARGET=" + arch, "PYTORCH_ROCM_ARCH=" + arch, "HIP_VISIBLE_DEVICES=-1"}
	}
	return p, nil
}
