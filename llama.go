package main

import (
	"context"

	"dagger/kiln/internal/dagger"
	"dagger/kiln/internal/request"
	"dagger/kiln/internal/stage"
)

// Build llama.cpp as a tree of libraries and headers
//
// +cache="session"
func (k *Kiln) BuildLlama(
	ctx context.Context,
	// A directory with the source of llama.cpp, in place of a repository. It is only read.
	// +optional
	// +ignore=["**/.git", "**/node_modules", "**/*.gguf", "**/*.safetensors", "models/*.bin", "build", "build-*", "**/*.pth", "**/*.ckpt", "models/*.pt", "**/.venv", "venv", "**/__pycache__", "**/.env", "**/.env.*", "**/.DS_Store", "**/._*", "**/*~", "**/.#*", "**/#*#", "**/.*.swp"]
	source *dagger.Directory,
	// The git repository of llama.cpp. Default: https://github.com/ggml-org/llama.cpp
	// +optional
	repo string,
	// A tag, a branch, a full commit or pull/N/head. Default: b9318
	// +optional
	ref string,
	// Use CUDA, for NVIDIA GPUs. The builder needs no GPU and no driver.
	// +optional
	cuda bool,
	// The locked CUDA toolkit: 12 or 13. Default: 12
	// +optional
	cudaVersion string,
	// Use ROCm, for AMD GPUs: AMD's image under Dagger, else the machine's own. The builder needs no GPU.
	// +optional
	rocm bool,
	// The builder's directory with ROCm. Default: that of the hipconfig on PATH, or /opt/rocm
	// +optional
	rocmPath string,
	// Backends besides the CPU: blas, cuda, metal, opencl, rocm, sycl, vulkan. Default: none, but metal and blas with Apple's SDK, which cpu turns off
	// +optional
	backends []string,
	// The BLAS library, as CMake names it: OpenBLAS, or Intel10_64_dyn for MKL. Default: OpenBLAS, or Apple for macOS
	// +optional
	blasVendor string,
	// The system that the output runs on: linux/amd64, linux/arm64 or darwin/arm64. Default: the builder's, which under Dagger is linux/amd64
	// +optional
	platform string,
	// The oldest macOS that the output runs on. Default: 13.3
	// +optional
	macosVersion string,
	// Your copy of Apple's MacOSX.sdk, for Metal and Accelerate. Nothing of it reaches the output.
	// +optional
	macosSdk *dagger.Directory,
	// GPU architectures: gfx942 and the like for ROCm; for CUDA, 86 is machine code and PTX, 86-real and 86-virtual are one of the two. Default: a portable list
	// +optional
	gpuArchs []string,
	// Where programs find CUDA's libraries: system, bundle to copy them into the tree, or pip. Default: system
	// +optional
	cudaRuntime string,
	// CUDA tuning: force-mmq, force-cublas, fa-all-quants, peer-max-batch-size=N.
	// +optional
	cudaOptions []string,
	// The oldest CPU that the output runs on: baseline, avx2, avx512, amx or, on Arm, dotprod; all to choose at run time; native for the builder's own. Default: avx2 or dotprod
	// +optional
	cpu string,
	// Use ggml's own threads in place of OpenMP, so that nothing needs libgomp.
	// +optional
	noOpenmp bool,
	// Build shared libraries in place of static ones.
	// +optional
	shared bool,
	// More -DNAME=VALUE arguments for CMake, as one string with a shell's quoting.
	// +optional
	cmakeArgs string,
	// Checks of the audit whose findings are shown and do not fail the build, such as libraries or cpu.
	// +optional
	waive []string,
	// How many compilers run at once. Default: as many as fit the cores and the free memory
	// +optional
	jobs int,
	// Programs to build into bin/, such as llama-cli, llama-server, test-backend-ops, whisper-cli or sd-cli.
	// +optional
	programs []string,
	// Add llama.cpp's server libraries, server-context and cpp-httplib, with their headers.
	// +optional
	server bool,
	// Give llama.cpp HTTPS. Users of the output then need OpenSSL 3.
	// +optional
	openssl bool,
) (*dagger.Directory, error) {
	return k.build(ctx, request.Options{
		Command: "build-llama", CUDA: cuda, CUDAVersion: cudaVersion, ROCm: rocm, ROCmPath: rocmPath, Backends: backends,
		BLASVendor: blasVendor, Platform: platform, MacOSVersion: macosVersion, GPUArchs: gpuArchs,
		CUDARuntime: cudaRuntime, CUDAOptions: cudaOptions, CPU: cpu, NoOpenMP: noOpenmp, Shared: shared,
		CMakeArgs: cmakeArgs, Waive: waive, Jobs: jobs, Programs: programs, Server: server, OpenSSL: openssl,
	}, map[string]engineSource{
		"llama":        {source, repo, ref},
		stage.MacOSSDK: {dir: macosSdk},
	})
}
