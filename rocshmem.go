package main

import (
	"context"

	"dagger/kiln/internal/dagger"
	"dagger/kiln/internal/request"
)

// Build rocSHMEM with all its backends and its functional tests, as a tree with an env file
//
// +cache="session"
func (k *Kiln) BuildRocshmem(
	ctx context.Context,
	// A directory with the source of rocSHMEM, in place of a repository. It is only read.
	// +optional
	// +ignore=["**/.git", "**/node_modules", "**/*.gguf", "**/*.safetensors", "models/*.bin", "build", "build-*", "**/*.pth", "**/*.ckpt", "models/*.pt", "**/.venv", "venv", "**/__pycache__", "**/.env", "**/.env.*", "**/.DS_Store", "**/._*", "**/*~", "**/.#*", "**/#*#", "**/.*.swp", "projects/*", "!projects/rocshmem"]
	source *dagger.Directory,
	// The git repository of rocSHMEM. Default: https://github.com/ROCm/rocm-systems
	// +optional
	repo string,
	// A tag, a branch, a full commit or pull/N/head. Default: therock-7.14.1
	// +optional
	ref string,
	// AMD GPU architectures. Default: gfx950
	// +optional
	gpuArchs []string,
	// The builder's directory with ROCm. Default: that of the hipconfig on PATH, or /opt/rocm
	// +optional
	rocmPath string,
	// The builder's directory with an Open MPI to link. Default: none, and rocSHMEM loads one at run time
	// +optional
	mpi string,
	// More -DNAME=VALUE arguments for CMake, as one string with a shell's quoting.
	// +optional
	cmakeArgs string,
	// Checks of the audit whose findings are shown and do not fail the build, such as libraries or cpu.
	// +optional
	waive []string,
	// How many compilers run at once. Default: as many as fit the cores and the free memory
	// +optional
	jobs int,
) (*dagger.Directory, error) {
	return k.build(ctx, request.Options{
		Command: "build-rocshmem", GPUArchs: gpuArchs, ROCmPath: rocmPath, MPI: mpi, CMakeArgs: cmakeArgs, Waive: waive, Jobs: jobs,
	}, map[string]engineSource{
		"rocshmem": {source, repo, ref},
	})
}
