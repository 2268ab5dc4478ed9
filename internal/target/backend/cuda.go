package backend

import "regexp"

// CUDA runs on NVIDIA GPUs.
var CUDA = &Backend{
	Name:   "cuda",
	Title:  "CUDA",
	Option: "GGML_CUDA",
	// With NCCL on, the output would depend on whether the builder happens to have NCCL.
	CMakeOptions:    []string{"-DGGML_CUDA_GRAPHS=ON", "-DGGML_CUDA_NCCL=OFF"},
	SystemLibraries: regexp.MustCompile(`^lib(cuda|cudart|cublas|cublasLt)\.so`),
	GPU:             true,
	Language:        "CUDA",
	Kernels:         regexp.MustCompile(`^libggml-cuda\.`),
}

// The values of --cuda-runtime, which say where a program finds CUDA's libraries.
const (
	RuntimeSystem = "system"
	RuntimeBundle = "bundle"
	RuntimePip    = "pip"
)

// CUDARuntimes lists the values of --cuda-runtime.
var CUDARuntimes = []string{RuntimeSystem, RuntimeBundle, RuntimePip}

// PipRequirements names NVIDIA's wheels with the libraries that ggml loads, by the version of the locked toolkit.
var PipRequirements = map[string][]string{
	"12": {"nvidia-cuda-runtime-cu12", "nvidia-cublas-cu12"},
	"13": {"nvidia-cuda-runtime==13.*", "nvidia-cublas==13.*"},
}

// PipRunPath lists where NVIDIA's wheels have CUDA's libraries, as seen from a binary in a tree that is a directory of
// site-packages, or a directory in such a directory.
func PipRunPath() []string {
	var dirs []string
	for _, sitePackages := range []string{"$ORIGIN/../..", "$ORIGIN/../../.."} {
		// CUDA 13's wheels share the directory cu13.
		for _, wheel := range []string{"cuda_runtime", "cublas", "cu13"} {
			dirs = append(dirs, sitePackages+"/nvidia/"+wheel+"/lib")
		}
	}
	return dirs
}
