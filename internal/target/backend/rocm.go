package backend

import "regexp"

// ROCm runs on AMD GPUs. ggml compiles its CUDA kernels as HIP for this backend.
var ROCm = &Backend{
	Name:            "rocm",
	Aliases:         []string{"hip"},
	Title:           "ROCm",
	Option:          "GGML_HIP",
	SystemLibraries: regexp.MustCompile(`^lib(amdhip64|hipblas|rocblas|hsa-runtime64)\.so`),
	GPU:             true,
	Language:        "HIP",
	Kernels:         regexp.MustCompile(`^libggml-hip\.`),
	LoadsFiles:      true,
}
