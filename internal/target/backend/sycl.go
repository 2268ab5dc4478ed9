package backend

import "regexp"

// SYCL runs on Intel GPUs.
var SYCL = &Backend{
	Name:   "sycl",
	Title:  "SYCL",
	Option: "GGML_SYCL",
	// Both options would depend on what the builder has: conda-forge's oneDNN is for CPUs, and its Level Zero has no
	// headers.
	CMakeOptions:    []string{"-DGGML_SYCL_DNN=OFF", "-DGGML_SYCL_SUPPORT_LEVEL_ZERO_API=OFF"},
	SystemLibraries: regexp.MustCompile(`^lib(sycl|svml|imf|intlc|irng|irc|mkl_|tbb|OpenCL)`),
	GPU:             true,
	// SYCL's kernels are finished at link time, and only Intel's compiler could do that for a static library.
	NeedsShared: true,
	LoadsFiles:  true,
}
