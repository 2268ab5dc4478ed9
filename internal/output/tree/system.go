package tree

import (
	"slices"
	"strings"

	"dagger/kiln/internal/compile/cmake"
)

// imported is a CMake target, and the package that defines it.
type imported struct{ pkg, target string }

const cudaPackage = "CUDAToolkit"

// systemLibraries lists the system libraries that need not be on a linker's default path.
var systemLibraries = map[string]imported{
	"cuda": {cudaPackage, "CUDA::cuda_driver"}, "culibos": {cudaPackage, "CUDA::culibos"},
	"cudart": {cudaPackage, "CUDA::cudart"}, "cudart_static": {cudaPackage, "CUDA::cudart_static"},
	"cublas": {cudaPackage, "CUDA::cublas"}, "cublas_static": {cudaPackage, "CUDA::cublas_static"},
	"cublasLt": {cudaPackage, "CUDA::cublasLt"}, "cublasLt_static": {cudaPackage, "CUDA::cublasLt_static"},

	"amdhip64": {"hip", "hip::amdhip64"}, "hsa-runtime64": {"hsa-runtime64", "hsa-runtime64::hsa-runtime64"},
	"hipblas": {"hipblas", "roc::hipblas"}, "rocblas": {"rocblas", "roc::rocblas"},

	"mpi": {"MPI", "MPI::MPI_CXX"},
	"ssl": {"OpenSSL", "OpenSSL::SSL"}, "crypto": {"OpenSSL", "OpenSSL::Crypto"},
	"vulkan": {"Vulkan", "Vulkan::Vulkan"}, "OpenCL": {"OpenCL", "OpenCL::OpenCL"},
	"vulkan-1": {"Vulkan", "Vulkan::Vulkan"},
}

func isCUDA(library string) bool { return systemLibraries[library].pkg == cudaPackage }

func isROCm(library string) bool { return library == "amdhip64" }

func isROCmPackage(pkg string) bool {
	return slices.Contains([]string{"hip", "hsa-runtime64", "hipblas", "rocblas"}, pkg)
}

func pkgConfigLink(library string) string {
	if framework, ok := strings.CutSuffix(library, cmake.Framework); ok {
		return "-framework " + quotePkgConfig(framework)
	}
	return "-l" + quotePkgConfig(library)
}

func cmakeLink(library string) string {
	if known, ok := systemLibraries[library]; ok {
		return known.target
	}
	if framework, ok := strings.CutSuffix(library, cmake.Framework); ok {
		return "-framework " + framework
	}
	// An option cannot be mistaken for a consumer's own target of the same name.
	return "-l" + library
}

func cmakeDependencies(part Part) []string {
	var packages []string
	for _, library := range part.Libraries {
		for _, name := range library.System {
			if known, ok := systemLibraries[name]; ok {
				packages = append(packages, known.pkg)
			}
		}
	}
	return keepLast(packages)
}
