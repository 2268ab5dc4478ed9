package stage

import (
	"context"
	"os"
	"path/filepath"

	"dagger/kiln/internal/cmake"
	"dagger/kiln/internal/files"
	"dagger/kiln/internal/launcher"
	"dagger/kiln/internal/proc"
	"dagger/kiln/internal/tree"
)

// rocSHMEM compiles its prefix into its header, so that is the same for every build.
const rocshmemPrefix = "/opt/rocshmem"

func (b *compilation) rocshmemOptions() []string {
	options := []string{
		"-DCMAKE_CXX_COMPILER=" + b.tools.HIPCC(), "-DROCM_PATH=" + b.tools.ROCm,
		"-DKILN_LLVM_FOLDER=" + b.tools.LLVMDir(), "-DCMAKE_INSTALL_PREFIX=" + rocshmemPrefix,
		// hipcc compiles every C++ file as HIP.
		list("CMAKE_CXX_COMPILER_LAUNCHER", b.env.Self, launcher.Command, "HIP"),
	}
	// Only AMD's own packages have the file that rocSHMEM reads the version from.
	if !files.Exists(os.DirFS(b.tools.ROCm), ".info/version") {
		options = append(options, "-DEXPLICIT_ROCM_VERSION="+b.tools.HIPVersion)
	}
	if b.Settings.MPI {
		options = append(options, "-DMPI_ROOT="+b.Toolchain.MPIPath)
	}
	return options
}

// installROCSHMEM adds what rocSHMEM's own install has to its part, which has only the library and kiln's packages so far.
func (b *compilation) installROCSHMEM(ctx context.Context, build cmake.Build, log *proc.Log) error {
	root, out := filepath.Join(b.dir, "kiln-install"), tree.PartTree(b.env.path(Part(b.Engine)))
	if err := build.Install(ctx, root, log); err != nil {
		return err
	}
	installed := os.DirFS(filepath.Join(root, rocshmemPrefix))
	names, err := files.List(installed)
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := os.RemoveAll(filepath.Join(out, name)); err != nil {
			return err
		}
		if err := files.CopyEntry(filepath.Join(out, name), installed, name); err != nil {
			return err
		}
	}
	if err := tree.RepairROCSHMEMPackage(out, b.Settings); err != nil {
		return err
	}
	return tree.WriteROCSHMEMEnv(out)
}
