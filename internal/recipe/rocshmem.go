package recipe

import (
	_ "embed"
	"strings"

	"dagger/kiln/internal/jobs"
	"dagger/kiln/internal/source"
	"dagger/kiln/internal/target"
)

// DefaultROCSHMEMArch is what rocSHMEM is built for unless --gpu-archs says otherwise.
const DefaultROCSHMEMArch = "gfx950"

//go:embed rocshmem.cmake
var rocshmemPrelude string

// ROCSHMEMPackages defines the CMake functions that find and repair the packages that rocSHMEM links.
// Its build needs them, and so does a project that uses its CMake package.
//
//go:embed rocshmem_packages.cmake
var ROCSHMEMPackages string

// ROCSHMEM is AMD's OpenSHMEM for GPUs. It has nothing to do with ggml, and keeps its own install layout.
var ROCSHMEM = &Recipe{
	Name: "rocshmem", Title: "rocSHMEM", Licence: "MIT",
	Repo: "https://github.com/ROCm/rocm-systems", Ref: "therock-7.14.1",
	Marks:            []string{"CMakeLists.txt", "cmake/rocshmem_config.h.in"},
	Dir:              "projects/rocshmem",
	Sparse:           []string{"projects/rocshmem", "shared"},
	VersionVariables: []string{"PROJECT_VERSION"},
	Prelude:          ROCSHMEMPackages + rocshmemPrelude,
	Libraries:        rocshmemLibraries,
	Options:          rocshmemOptions,
	Configured:       rocshmemConfigured,
	MemoryPerJob:     fixedMemory(4 * jobs.GiB),
}

func rocshmemLibraries(s Settings) []Library {
	// Its GPU code is finished only when it is linked with the user's own.
	flags := []string{"-fgpu-rdc"}
	for _, arch := range s.GPUArchs {
		flags = append(flags, "--offload-arch="+arch)
	}
	return []Library{{Name: "rocshmem", CompileFlags: flags, LinkFlags: append([]string{"--hip-link"}, flags...)}}
}

var rocshmemBackends = []string{"USE_IPC", "USE_RO", "USE_GDA", "GDA_MLX5", "GDA_BNXT", "GDA_IONIC", "USE_SDMA"}

func rocshmemOptions(s Settings, _ source.Origin) []string {
	options := []string{
		target.Switch("USE_EXTERNAL_MPI", s.MPI), "-DBUILD_FUNCTIONAL_TESTS=ON", "-DBUILD_TOOLS=ON",
		// The unit tests download GoogleTest, and the lists for CTest need PyYAML, which some versions pip-install.
		"-DBUILD_UNIT_TESTS=OFF", "-DBUILD_CTESTS=OFF", "-DBUILD_EXAMPLES=OFF", "-DBUILD_LOCAL_GPU_TARGET_ONLY=OFF",
	}
	for _, backend := range rocshmemBackends {
		options = append(options, target.Switch(backend, true))
	}
	// rocSHMEM cuts features such as :xnack- off GPU_TARGETS. HIP's package takes the first of these in its place.
	// The second is for the tests' code objects, whose features some versions take from the builder's own GPU.
	archs := strings.Join(s.GPUArchs, ";")
	return append(options, "-DGPU_BUILD_TARGETS="+archs, "-DBITCODE_GPU_ARCHS_FULL="+archs)
}
