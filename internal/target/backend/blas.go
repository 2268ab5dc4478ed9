package backend

import "regexp"

// BLAS multiplies large matrices with a BLAS library on the CPU.
var BLAS = &Backend{
	Name:            "blas",
	Title:           "BLAS",
	Option:          "GGML_BLAS",
	SystemLibraries: regexp.MustCompile(`^lib(openblas|mkl_)`),
}

// BLAS vendors, by their names in CMake's FindBLAS.
const (
	OpenBLAS   = "OpenBLAS"
	MKL        = "Intel10_64_dyn"
	Accelerate = "Apple"
)

// BLASVendors lists the vendors that kiln knows. A system toolchain can use any other vendor of FindBLAS.
var BLASVendors = []string{OpenBLAS, MKL, Accelerate}

// AccelerateMinimum is the first macOS with the interface of Accelerate that ggml calls.
const AccelerateMinimum = "13.3"
