package main

import (
	"context"

	sdk "dagger.io/dagger"

	"dagger/kiln/internal/dagger"
	"dagger/kiln/internal/request"
	"dagger/kiln/pipelines"
)

// Install a locked toolchain, and return a container to work in
func (k *Kiln) Toolchain(
	ctx context.Context,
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
) (*dagger.Container, error) {
	options := request.Options{
		CUDA: cuda, CUDAVersion: cudaVersion, ROCm: rocm, ROCmPath: rocmPath, Backends: backends, BLASVendor: blasVendor,
		Platform: platform, MacOSVersion: macosVersion,
	}
	return call[*dagger.Container](ctx, k, func(p pipelines.Pipeline) (*sdk.Container, error) {
		dir, err := toSDK[*sdk.Directory](ctx, p.Client, macosSdk)
		if err != nil {
			return nil, err
		}
		return p.Toolchain(ctx, options, dir)
	})
}
