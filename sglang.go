package main

import (
	"context"

	"dagger/kiln/internal/dagger"
	"dagger/kiln/internal/request"
	"dagger/kiln/internal/stage"
)

// Build SGLang's wheels, or download its published ones, with a requirements file
//
// +cache="session"
func (k *Kiln) BuildSglang(
	ctx context.Context,
	// A directory with the source of SGLang, in place of a repository. It is only read.
	// +optional
	// +ignore=["**/.git", "**/node_modules", "**/*.gguf", "**/*.safetensors", "models/*.bin", "build", "build-*", "**/*.pth", "**/*.ckpt", "models/*.pt", "**/.venv", "venv", "**/__pycache__", "**/.env", "**/.env.*", "**/.DS_Store", "**/._*", "**/*~", "**/.#*", "**/#*#", "**/.*.swp"]
	source *dagger.Directory,
	// The git repository of SGLang. Default: https://github.com/sgl-project/sglang
	// +optional
	repo string,
	// A tag, a branch, a full commit or pull/N/head. Default: v0.5.21
	// +optional
	ref string,
	// The version of the Python package, whose tag is the default ref. Default: that of the ref, if it is a release's tag
	// +optional
	version string,
	// The Python to build with: one of 3.10, 3.11, 3.12, 3.13, 3.13t, 3.14, 3.14t. Default: 3.12
	// +optional
	python []string,
	// The machine that SGLang runs on: cpu, cuda, rocm or intel. Default: cpu
	// +optional
	profile string,
	// Short for the cuda profile.
	// +optional
	cuda bool,
	// Short for the rocm profile.
	// +optional
	rocm bool,
	// Build a GPU profile's packages, with one compiler at a time by default, in place of downloading them.
	// +optional
	fromSource bool,
	// The CUDA of torch and of the locked toolkit: 12 or 13. Default: 13
	// +optional
	cudaVersion string,
	// How many architectures each nvcc compiles at once. Default: 2
	// +optional
	nvccThreads int,
	// The one AMD GPU architecture of a kernel for ROCm. Default: gfx942
	// +optional
	gpuArchs []string,
	// The builder's directory with ROCm. Default: that of the hipconfig on PATH, or /opt/rocm
	// +optional
	rocmPath string,
	// The package index to use in place of every default one.
	// +optional
	indexURL string,
	// The index that has torch. Default: PyTorch's own for the profile; the CPU kernel is built on conda-forge's torch
	// +optional
	torchIndexURL string,
	// A directory of wheels to use in place of every default index.
	// +optional
	wheelhouse *dagger.Directory,
	// More flags for the C compiler, as one string with a shell's quoting.
	// +optional
	cflags string,
	// More flags for the C++ compiler, as one string with a shell's quoting.
	// +optional
	cxxflags string,
	// More -DNAME=VALUE arguments for CMake, as one string with a shell's quoting.
	// +optional
	cmakeArgs string,
	// Checks of the audit whose findings are shown and do not fail the build, such as libraries or cpu.
	// +optional
	waive []string,
	// How many compilers run at once. Default: as many as fit the cores and the free memory
	// +optional
	jobs int,
) (*dagger.Directory, error) {
	return k.build(ctx, request.Options{
		Command: "build-sglang", Version: version, Pythons: python, Profile: profile, CUDA: cuda, ROCm: rocm,
		FromSource: fromSource, CUDAVersion: cudaVersion, NVCCThreads: nvccThreads, GPUArchs: gpuArchs,
		ROCmPath: rocmPath, IndexURL: indexURL, TorchIndexURL: torchIndexURL, CFlags: cflags, CXXFlags: cxxflags,
		CMakeArgs: cmakeArgs, Waive: waive, Jobs: jobs,
	}, map[string]engineSource{
		"sglang":         {source, repo, ref},
		stage.Wheelhouse: {dir: wheelhouse},
	})
}
