package tree

import (
	"os"
	"path"
	"path/filepath"
	"regexp"

	"dagger/kiln/internal/files"
	"dagger/kiln/internal/recipe"
)

const rocshmemPackage = "lib/cmake/rocshmem"

// Only a ROCm that bundles libnuma has a package called NUMA, and it is on no search path.
var findNUMA = regexp.MustCompile(`(?m)^[ \t]*find_dependency\(NUMA\)[ \t]*$`)

// RepairROCSHMEMPackage makes find_package(rocshmem) work on a tree that holds rocSHMEM's install. A user's project
// loads ROCm's packages anew, and so meets the same faults as the build did.
func RepairROCSHMEMPackage(out string, s recipe.Settings) error {
	if !files.Exists(os.DirFS(out), path.Join(rocshmemPackage, "rocshmem-targets.cmake")) {
		return nil
	}
	config := path.Join(rocshmemPackage, "rocshmem-config.cmake")
	upstream, err := os.ReadFile(filepath.Join(out, config))
	if err != nil {
		return err
	}
	// The functions keep these policies, whatever version the user's project asks for.
	functions := "cmake_policy(VERSION 3.19)\n\n" + recipe.ROCSHMEMPackages
	if err := files.Write(filepath.Join(out, rocshmemPackage, "kiln-packages.cmake"), []byte(functions)); err != nil {
		return err
	}
	return render(out, config, "rocshmem-config.cmake.tmpl", map[string]any{
		"MPI": s.MPI, "Upstream": findNUMA.ReplaceAllString(string(upstream), ""),
	})
}
