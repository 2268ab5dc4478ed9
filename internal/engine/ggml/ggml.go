// Package ggml builds ggml, the tensor library under llama.cpp, whisper.cpp and stable-diffusion.cpp.
package ggml

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/compile/jobs"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/engine/stack"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/target/backend"
	"dagger/kiln/internal/target/platform"
)

//go:embed ggml.cmake
var prelude string

// Engine is ggml, with llama.cpp's defaults.
var Engine = &engine.CMake{
	Project: engine.Project{
		Name:         engine.GGMLName,
		Title:        "ggml",
		Licence:      "MIT",
		Repo:         "https://github.com/ggml-org/ggml",
		Ref:          "bb877c0c51f38c52ee2d5e41d58e3d0c20f3fed4", // 1.1.1
		Marks:        []string{"CMakeLists.txt", "include/ggml.h", "src/CMakeLists.txt"},
		Dir:          "ggml",
		Inspect:      inspect,
		VersionTags:  engine.ReleaseTag,
		MemoryPerJob: 3 * jobs.GiB / 4,
		Commands:     stack.Alone,
	},
	Libraries:        libraries,
	LibraryPrefixes:  []string{"ggml"},
	VersionVariables: []string{"GGML_VERSION", "GGML_INSTALL_VERSION"},
	Unsupported:      unsupported,
	BuildsTests:      true,
	Costs:            costs,
	Prepare:          prepare,
	Options:          options,
	ToolOptions:      toolOptions,
	Remarks:          remarks,
	Prelude:          prelude,
}

func libraries(s spec.Settings) []engine.Library {
	ggml := engine.Library{Name: "ggml", Public: []string{"include/*.h"}}
	if s.Plugins() {
		return []engine.Library{ggml}
	}
	cpu := engine.Library{Name: "ggml-cpu"}
	if s.OpenMP {
		cpu.Needs = engine.Need{
			AnyOf:  []string{"gomp", "omp", "iomp5"},
			Remedy: "install the compiler's OpenMP runtime, or pass --no-openmp",
		}
	}
	return []engine.Library{ggml, cpu}
}

const testsFile = "tests/CMakeLists.txt"

// inspect refuses the settings that this version of ggml would ignore.
func inspect(fsys fs.FS, s spec.Settings) error {
	root, err := fs.ReadFile(fsys, "CMakeLists.txt")
	if err != nil {
		return err
	}
	hasPrograms := files.Exists(fsys, testsFile) && files.Exists(fsys, "examples/CMakeLists.txt")
	if len(s.Programs) > 0 && !hasPrograms {
		return errors.New("this ggml has no tests/ and examples/, like every copy inside an engine: " +
			"use ggml's own repository, or `build-llama --programs` for the tests in llama.cpp")
	}
	if err := inspectTuning(fsys, string(root), s); err != nil {
		return err
	}
	for _, enabled := range s.EnabledBackends() {
		if !engine.Mentions(string(root), enabled.Option) {
			return fmt.Errorf("this version of ggml has no option %s: use a later version, or drop %s from --backends",
				enabled.Option, enabled.Name)
		}
	}
	if s.HasSeveralCPULevels() {
		return inspectLevels(fsys)
	}
	if s.Plugins() {
		return inspectPluginLoader(fsys)
	}
	return nil
}

func prepare(dir string, s spec.Settings) error {
	// As the top project, ggml configures this file, which the engines' copies lack. kiln writes its own ggml.pc.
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
	if err := adjustPluginSearch(dir, s); err != nil {
		return err
	}
	if err := addLevels(dir, s); err != nil {
		return err
	}
	if err := tuneKernels(dir); err != nil {
		return err
	}
	if err := alignWorkBuffer(dir); err != nil {
		return err
	}
	if err := mendThreads(dir, s); err != nil {
		return err
	}
	return addStartupCode(dir, s)
}

// keepTestsPortable removes the flags, such as -mavx2, that ggml's tests take from the builder's /proc/cpuinfo.
func keepTestsPortable(dir string) error {
	return appendToSource(dir, testsFile, "\nset(CMAKE_C_FLAGS \"$CACHE{CMAKE_C_FLAGS}\")\n")
}

func options(s spec.Settings, origin source.Origin) []string {
	hasPrograms := len(s.Programs) > 0
	return slices.Concat(cpuOptions(s), []string{
		"-DGGML_LLAMAFILE=ON",
		"-DGGML_CCACHE=OFF",
		// kiln's copy has no .git. A builder's git would still put its exit status into ggml's package, and would
		// overwrite a GGML_BUILD_COMMIT from --cmake-args.
		"-DGIT_EXE=OFF",
		cmake.Switch("KILN_EXPORT_PRIVATE_API", s.ExportPrivateAPI),
		// With --cpu native, the compiler tunes for the CPU itself.
		cmake.Switch("KILN_VECTOR_MEMSET", s.CPU != platform.Native),
		cmake.Switch("GGML_BUILD_TESTS", hasPrograms),
		cmake.Switch("GGML_BUILD_EXAMPLES", hasPrograms),
		cmake.Switch("GGML_OPENMP", s.OpenMP),
		cmake.Switch("GGML_ACCELERATE", s.AppleSDK),
		// Metal's compiler runs only on a Mac, so the shaders are embedded as source, which macOS compiles on first
		// use.
		cmake.Switch("GGML_METAL_EMBED_LIBRARY", s.Has(backend.Metal)),
	}, commitOptions(origin), backendOptions(s))
}

// commitOptions sets what ggml_commit() returns. An engine's copy of ggml has no origin, so that a commit of the engine
// which leaves ggml alone does not build ggml again.
func commitOptions(origin source.Origin) []string {
	if origin.Commit == "" {
		return nil
	}
	return []string{"-DGGML_BUILD_COMMIT=" + origin.ShortCommit(7)}
}

// cpuOptions sets every instruction-set option, on or off, because ggml's defaults for those options change with
// SOURCE_DATE_EPOCH and with GGML_NATIVE.
func cpuOptions(s spec.Settings) []string {
	return append(levelOptions(s.Platform(), s.LowestCPULevel()),
		cmake.Switch("GGML_NATIVE", s.CPU == platform.Native),
		cmake.Switch("GGML_CPU_ALL_VARIANTS", s.Plugins()), cmake.Switch("GGML_BACKEND_DL", s.Plugins()))
}

func levelOptions(target *platform.Platform, level platform.CPULevel) []string {
	var options []string
	for _, name := range platform.CPUSwitches() {
		options = append(options, cmake.Switch(name, level.Enables(name)))
	}
	return append(options, target.CPUOptions(level)...)
}

func backendOptions(s spec.Settings) []string {
	var options []string
	for _, candidate := range backend.All {
		options = append(options, cmake.Switch(candidate.Option, s.Has(candidate)))
	}
	if s.Has(backend.BLAS) {
		options = append(options, "-DGGML_BLAS_VENDOR="+s.BLASVendor)
	}
	for _, enabled := range s.EnabledBackends() {
		options = append(options, enabled.CMakeOptions...)
	}
	for _, option := range s.CUDAOptions {
		name, value := backend.CUDAVariable(option)
		options = append(options, "-D"+name+"="+value)
	}
	return options
}
