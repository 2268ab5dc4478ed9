package recipe

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"dagger/kiln/internal/files"
	"dagger/kiln/internal/jobs"
	"dagger/kiln/internal/source"
	"dagger/kiln/internal/target"
)

//go:embed ggml.cmake
var ggmlPrelude string

// GGML is the tensor library under every engine, with llama.cpp's defaults.
var GGML = &Recipe{
	Name: "ggml", Title: "ggml", Licence: "MIT",
	Repo:             "https://github.com/ggml-org/ggml",
	Ref:              "bb877c0c51f38c52ee2d5e41d58e3d0c20f3fed4", // 1.1.1
	Marks:            []string{"CMakeLists.txt", "include/ggml.h", "src/CMakeLists.txt"},
	Dir:              "ggml",
	VersionVariables: []string{"GGML_VERSION", "GGML_INSTALL_VERSION"},
	Libraries:        ggmlLibraries,
	Inspect:          ggmlInspect,
	Options:          ggmlOptions,
	Prepare:          ggmlPrepare,
	Prelude:          ggmlPrelude,
	BuildsTests:      true,
	MemoryPerJob: func(s Settings) int64 {
		if slices.ContainsFunc(s.Backends, func(backend string) bool { return backend != target.BLAS }) {
			return 3 * jobs.GiB
		}
		return jobs.GiB
	},
}

func ggmlLibraries(s Settings) []Library {
	ggml, cpu := Library{Name: "ggml", Public: []string{"include/*.h"}}, Library{Name: "ggml-cpu"}
	if s.Plugins() {
		return []Library{ggml}
	}
	if s.OpenMP {
		cpu.Needs = Need{AnyOf: []string{"gomp", "omp", "iomp5"}, Remedy: "install the compiler's OpenMP runtime, or pass --no-openmp"}
	}
	return []Library{ggml, cpu}
}

func ggmlPrepare(dir string, s Settings) error {
	// As the top project ggml configures this file, which the engines' copies lack. kiln writes its own ggml.pc.
	if !files.Exists(os.DirFS(dir), "ggml.pc.in") {
		if err := files.Write(filepath.Join(dir, "ggml.pc.in"), nil); err != nil {
			return err
		}
	}
	if len(s.Programs) > 0 {
		if err := keepTestsPortable(dir); err != nil {
			return err
		}
	}
	if s.Plugins() {
		return findPluginsBesideLibrary(dir)
	}
	return nil
}

const ggmlTests = "tests/CMakeLists.txt"

// keepTestsPortable undoes the -mavx2 and the like that ggml's tests take from the builder's /proc/cpuinfo.
func keepTestsPortable(dir string) error {
	path := filepath.Join(dir, ggmlTests)
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return files.Replace(path, append(text, "\nset(CMAKE_C_FLAGS \"$CACHE{CMAKE_C_FLAGS}\")\n"...))
}

// ggmlInspect refuses what this ggml would ignore.
func ggmlInspect(fsys fs.FS, s Settings) error {
	root, err := fs.ReadFile(fsys, "CMakeLists.txt")
	if err != nil {
		return err
	}
	if len(s.Programs) > 0 && (!files.Exists(fsys, ggmlTests) || !files.Exists(fsys, "examples/CMakeLists.txt")) {
		return errors.New("this ggml has no tests/ and examples/, as the copy inside an engine has none: " +
			"use ggml's own repository, or `build-llama --programs` for the tests in llama.cpp")
	}
	for _, option := range s.CUDAOptions {
		if name, _ := target.CUDAVariable(option); !mentions(string(root), name) {
			return fmt.Errorf("this version of ggml has no option %s: drop %s from --cuda-options", name, option)
		}
	}
	for _, backend := range target.Backends {
		if s.Has(backend.Name) && !mentions(string(root), backend.Switch) {
			return fmt.Errorf("this version of ggml has no option %s: use a later one, or drop %s from --backends", backend.Switch, backend.Name)
		}
	}
	if s.Plugins() {
		return inspectPluginLoader(fsys)
	}
	return nil
}

func ggmlOptions(s Settings, _ source.Origin) []string {
	options := append(s.CPUOptions(),
		"-DGGML_LLAMAFILE=ON", "-DGGML_CCACHE=OFF", target.Switch("KILN_EXPORT_PRIVATE_API", s.ExportPrivateAPI),
		target.Switch("GGML_BUILD_TESTS", len(s.Programs) > 0), target.Switch("GGML_BUILD_EXAMPLES", len(s.Programs) > 0),
		target.Switch("GGML_OPENMP", s.OpenMP), target.Switch("GGML_ACCELERATE", s.AppleSDK),
		// As source, which macOS compiles on first use: Metal's own compiler runs only on a Mac.
		target.Switch("GGML_METAL_EMBED_LIBRARY", s.Has(target.Metal)),
	)
	for _, backend := range target.Backends {
		options = append(options, target.Switch(backend.Switch, s.Has(backend.Name)))
	}
	if s.Has(target.BLAS) {
		options = append(options, "-DGGML_BLAS_VENDOR="+s.BLASVendor)
	}
	if s.Has(target.OpenCL) {
		// With the kernels for Qualcomm's GPUs in, it refuses every other GPU.
		options = append(options, "-DGGML_OPENCL_USE_ADRENO_KERNELS=OFF", "-DGGML_OPENCL_USE_ADRENO_BIN_KERNELS=OFF")
	}
	if s.Has(target.SYCL) {
		// Each would depend on what the build machine has: conda-forge's oneDNN is for CPUs, and its Level Zero has no headers.
		options = append(options, "-DGGML_SYCL_DNN=OFF", "-DGGML_SYCL_SUPPORT_LEVEL_ZERO_API=OFF")
	}
	if s.Has(target.CUDA) {
		// With NCCL on, the output would depend on whether the build machine happens to have it.
		options = append(options, "-DGGML_CUDA_GRAPHS=ON", "-DGGML_CUDA_NCCL=OFF")
	}
	for _, option := range s.CUDAOptions {
		name, value := target.CUDAVariable(option)
		options = append(options, "-D"+name+"="+value)
	}
	return options
}
