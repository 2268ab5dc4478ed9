package images

import "slices"

var cudaSpecs = slices.Concat(CPU.Specs, []string{
	"cuda-nvcc", "cuda-cudart-dev", "cuda-driver-dev", "libcublas-dev", "cuda-nvml-dev", "cuda-cuobjdump",
})

// CUDA lists the CUDA toolchains. The first is the default.
var CUDA = []Toolchain{CUDA12, CUDA13}

// CUDA12 is the last toolkit that compiles for Maxwell, Pascal and Volta.
var CUDA12 = Toolchain{
	Name:        "cuda12",
	Specs:       slices.Concat(cudaSpecs, []string{"cuda-version=12.9"}),
	CUDAVersion: "12",
	CUDAArchs:   []int{50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90, 100, 101, 103, 120, 121},
}

// CUDA13 compiles for Turing and newer GPUs.
var CUDA13 = Toolchain{
	Name:        "cuda13",
	Specs:       slices.Concat(cudaSpecs, []string{"cuda-version=13.1"}),
	CUDAVersion: "13",
	CUDAArchs:   []int{75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121},
}
