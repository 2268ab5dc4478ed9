package tree

import (
	"slices"
	"strings"

	"dagger/kiln/internal/cmake"
	"dagger/kiln/internal/target"
)

// imported is a CMake target, and the package that defines it.
type imported struct{ pkg, target string }

const cudaPackage = "CUDAToolkit"

// systemLibraries lists the machine's libraries that need not be on a linker's default path.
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
}

func isCUDA(library string) bool { return systemLibraries[library].pkg == cudaPackage }

func isROCm(library string) bool { return library == "amdhip64" }

func isROCmPackage(pkg string) bool {
	return slices.Contains([]string{"hip", "hsa-runtime64", "hipblas", "rocblas"}, pkg)
}

// CUDALibraries is the directory of a platform's libraries in NVIDIA's toolkit.
func CUDALibraries(platform string) string {
	if platform == target.LinuxArm64 {
		return "lib64"
	}
	return "targets/x86_64-linux/lib"
}

func cxxLibrary(platform string) string {
	if platform == target.MacOS {
		return "c++"
	}
	return "stdc++"
}

func pkgConfigLink(library string) string {
	if framework, is := strings.CutSuffix(library, cmake.Framework); is {
		return "-framework " + quotePkgConfig(framework)
	}
	return "-l" + quotePkgConfig(library)
}

func cmakeLink(library string) string {
	if known, is := systemLibraries[library]; is {
		return known.target
	}
	if framework, is := strings.CutSuffix(library, cmake.Framework); is {
		return "-framework " + framework
	}
	// As an option, so that a target of the user's with the same name is not taken for it.
	return "-l" + library
}

func cmakeDependencies(part Part) []string {
	var packages []string
	for _, library := range part.Libraries {
		for _, name := range library.System {
			if known, is := systemLibraries[name]; is {
				packages = append(packages, known.pkg)
			}
		}
	}
	return keepLast(packages)
}
