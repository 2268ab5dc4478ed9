// Package rocshmem builds rocSHMEM, AMD's OpenSHMEM for GPUs. It does not use ggml, and keeps its own install layout.
package rocshmem

import (
	_ "embed"
	"os"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/compile/jobs"
	"dagger/kiln/internal/compile/launcher"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/files"
)

var (
	//go:embed rocshmem.cmake
	prelude string
	// packageFunctions defines the CMake functions that find and repair the packages that rocSHMEM links. Both the
	// build and a consumer of rocSHMEM's CMake package need those functions.
	//
	//go:embed rocshmem_packages.cmake
	packageFunctions string
)

// prefix is the same for every build, because rocSHMEM compiles its prefix into a header.
const prefix = "/opt/rocshmem"

// Engine is rocSHMEM.
var Engine = &engine.CMake{
	Project: engine.Project{
		Name:         "rocshmem",
		Title:        "rocSHMEM",
		Licence:      "MIT",
		Repo:         "https://github.com/ROCm/rocm-systems",
		Ref:          "therock-7.14.1",
		Marks:        []string{"CMakeLists.txt", "cmake/rocshmem_config.h.in"},
		Dir:          "projects/rocshmem",
		Sparse:       []string{"projects/rocshmem", "shared"},
		Ignore:       []string{"projects/*", "!projects/rocshmem"},
		MemoryPerJob: 4 * jobs.GiB,
		Commands:     commands,
	},
	Libraries:        libraries,
	VersionVariables: []string{"PROJECT_VERSION"},
	Options:          options,
	ToolOptions:      toolOptions,
	Prelude:          packageFunctions + prelude,
	Configured:       checkConfigured,
	Install:          &engine.Install{Prefix: prefix, Finish: finishInstall},
}

func libraries(s spec.Settings) []engine.Library {
	// The library's GPU code is finished only when it is linked with the consumer's GPU code.
	flags := []string{"-fgpu-rdc"}
	for _, arch := range s.GPUArchs {
		flags = append(flags, "--offload-arch="+arch)
	}
	linkFlags := append([]string{"--hip-link"}, flags...)
	return []engine.Library{{Name: "rocshmem", CompileFlags: flags, LinkFlags: linkFlags}}
}

var backends = []string{"USE_IPC", "USE_RO", "USE_GDA", "GDA_MLX5", "GDA_BNXT", "GDA_IONIC", "USE_SDMA"}

func options(s spec.Settings, _ source.Origin) []string {
	options := []string{
		cmake.Switch("USE_EXTERNAL_MPI", s.MPI), "-DBUILD_FUNCTIONAL_TESTS=ON", "-DBUILD_TOOLS=ON",
		// The unit tests download GoogleTest. The lists for CTest need PyYAML, which some versions install with pip.
		"-DBUILD_UNIT_TESTS=OFF", "-DBUILD_CTESTS=OFF", "-DBUILD_EXAMPLES=OFF", "-DBUILD_LOCAL_GPU_TARGET_ONLY=OFF",
	}
	for _, name := range backends {
		options = append(options, cmake.Switch(name, true))
	}
	return append(options,
		// rocSHMEM cuts features such as :xnack- off GPU_TARGETS, and HIP's package prefers this variable.
		cmake.List("GPU_BUILD_TARGETS", s.GPUArchs...),
		// Some versions would take the features of the tests' code objects from the builder's own GPU.
		cmake.List("BITCODE_GPU_ARCHS_FULL", s.GPUArchs...))
}

func toolOptions(s spec.Settings, builder engine.Builder) []string {
	tools := builder.Tools
	options := []string{
		"-DCMAKE_CXX_COMPILER=" + tools.HIPCC(), "-DROCM_PATH=" + tools.ROCm, "-DKILN_LLVM_FOLDER=" + tools.LLVMDir(),
		"-DCMAKE_INSTALL_PREFIX=" + prefix,
		// hipcc compiles every C++ file as HIP.
		cmake.List("CMAKE_CXX_COMPILER_LAUNCHER", builder.Kiln, launcher.Command, "HIP"),
	}
	// Only AMD's own packages have the file from which rocSHMEM reads ROCm's version.
	if !files.Exists(os.DirFS(tools.ROCm), ".info/version") {
		options = append(options, "-DEXPLICIT_ROCM_VERSION="+tools.HIPVersion)
	}
	if s.MPI {
		options = append(options, "-DMPI_ROOT="+builder.MPIPath)
	}
	return options
}
