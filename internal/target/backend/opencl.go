package backend

import "regexp"

// OpenCL runs on GPUs with an OpenCL driver.
var OpenCL = &Backend{
	Name:   "opencl",
	Title:  "OpenCL",
	Option: "GGML_OPENCL",
	// With the kernels for Qualcomm's GPUs compiled in, the backend refuses every other GPU.
	CMakeOptions:    []string{"-DGGML_OPENCL_USE_ADRENO_KERNELS=OFF", "-DGGML_OPENCL_USE_ADRENO_BIN_KERNELS=OFF"},
	SystemLibraries: regexp.MustCompile(`^libOpenCL\.so`),
	GPU:             true,
	LoadsFiles:      true,
}
