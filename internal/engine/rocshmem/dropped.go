package rocshmem

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/target/backend"
)

var offloadTargets = regexp.MustCompile(`(?m)^#define ROCSHMEM_OFFLOAD_TARGETS "(.*)"`)

// checkConfigured refuses a build from which rocSHMEM has dropped a backend, an option, a GPU or its device
// bitcode. rocSHMEM does so with a warning at most, and CMake's cache still shows a dropped option as on.
func checkConfigured(project *cmake.Project, buildDir string, s spec.Settings) error {
	header, err := os.ReadFile(filepath.Join(buildDir, "include", "rocshmem", "rocshmem_config.h"))
	if err != nil {
		return fmt.Errorf("%w: this version of rocSHMEM does not say which backends it has: use a later version", err)
	}
	// Only the header shows a backend that this version does not know.
	for _, option := range backends {
		defined := regexp.MustCompile(`(?m)^#define ` + option + `\b`).Match(header)
		if cmake.IsTrue(project.Value(option)) && !defined {
			return fmt.Errorf("rocSHMEM dropped %[1]s, as rocshmem_config.h shows: install libnuma-dev and use "+
				"rocSHMEM and ROCm of release 7.14 or later, or go without it by --cmake-args -D%[1]s=OFF", option)
		}
	}

	kept := strings.Split(project.Value("GPU_TARGETS"), ";")
	match := offloadTargets.FindSubmatch(header)
	if match != nil {
		kept = strings.Fields(string(match[1]))
	}
	for _, arch := range s.GPUArchs {
		if !slices.Contains(kept, arch) && !slices.Contains(kept, backend.HIPProcessor(arch)) {
			return fmt.Errorf("rocSHMEM dropped GPU target %s and kept %q: "+
				"use a later ROCm, or take it out of --gpu-archs", arch, kept)
		}
	}

	var errs []error
	for name := range strings.FieldsFuncSeq(project.Value("KILN_DROPPED"), func(c rune) bool { return c == ';' }) {
		errs = append(errs, explainDropped(name, project.Value("KILN_LLVM_FOLDER")))
	}
	return errors.Join(errs...)
}

// explainDropped explains one entry of KILN_DROPPED, which rocshmem.cmake sets.
func explainDropped(name, llvmDir string) error {
	switch name {
	case "rocshmem_device_bitcode":
		return fmt.Errorf("rocSHMEM dropped its device bitcode, which needs clang++ and llvm-link in %s: "+
			"install ROCm's LLVM tools, or go without the bitcode by --cmake-args -DLLVM_LINK=OFF", llvmDir)
	case "device_bitcode_tester_hsacos":
		return fmt.Errorf("rocSHMEM dropped the code objects that test its bitcode, which need opt, llc and ld.lld "+
			"in %s: install ROCm's LLVM tools, or go without that test by --cmake-args -DLLVM_LLD=OFF", llvmDir)
	case "BUILD_EXAMPLES", "BUILD_UNIT_TESTS":
		return fmt.Errorf("rocSHMEM dropped %s, which needs MPI: add --mpi, or take it out of --cmake-args", name)
	}
	return fmt.Errorf("rocSHMEM dropped %[1]s: install what CMake's messages above ask for, "+
		"or go without it by --cmake-args -D%[1]s=OFF", name)
}
