package main

import (
	"context"

	"dagger/kiln/internal/dagger"
	"dagger/kiln/internal/request"
	"dagger/kiln/internal/stage"
)

// Build PyTorch as a wheel for each Python
//
// +cache="session"
func (k *Kiln) BuildPytorch(
	ctx context.Context,
	// A directory with the source of PyTorch, in place of a repository. It is only read.
	// +optional
	// +ignore=["**/.git", "**/node_modules", "**/*.gguf", "**/*.safetensors", "models/*.bin", "build", "build-*", "**/*.pth", "**/*.ckpt", "models/*.pt", "**/.venv", "venv", "**/__pycache__", "**/.env", "**/.env.*", "**/.DS_Store", "**/._*", "**/*~", "**/.#*", "**/#*#", "**/.*.swp"]
	source *dagger.Directory,
	// The git repository of PyTorch. Default: https://github.com/pytorch/pytorch
	// +optional
	repo string,
	// A tag, a branch, a full commit or pull/N/head. Default: v2.14.1
	// +optional
	ref string,
	// The Pythons to build for, side by side: 3.10, 3.11, 3.12, 3.13, 3.13t, 3.14, 3.14t, or all. Default: 3.12
	// +optional
	python []string,
	// The name that pip knows the package by. It is imported as torch in any case. Default: torch
	// +optional
	packageName string,
	// The release, whose tag is the default ref. Default: that of the ref, if it is a release's tag, or else the source's version.txt
	// +optional
	version string,
	// Above 1, it adds .postN to the version.
	// +optional
	buildNumber int,
	// The exact version of the output, whatever the release and the build number.
	// +optional
	packageVersion string,
	// The commit to record in the output, for a source that is a directory.
	// +optional
	commit string,
	// The system that the output runs on: linux/amd64 or darwin/arm64. Default: the builder's, which under Dagger is linux/amd64
	// +optional
	platform string,
	// The oldest macOS that the output runs on. Default: 11.0
	// +optional
	macosVersion string,
	// Your copy of Apple's MacOSX.sdk, for Accelerate and RPC in a cross build. Nothing of it reaches the output.
	// +optional
	macosSdk *dagger.Directory,
	// More flags for the C compiler, as one string with a shell's quoting.
	// +optional
	cflags string,
	// More flags for the C++ compiler, as one string with a shell's quoting.
	// +optional
	cxxflags string,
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
		Command: "build-pytorch", Pythons: python, PackageName: packageName, Version: version, BuildNumber: buildNumber,
		PackageVersion: packageVersion, Commit: commit, Platform: platform, MacOSVersion: macosVersion, CFlags: cflags,
		CXXFlags: cxxflags, CMakeArgs: cmakeArgs, Waive: waive, Jobs: jobs,
	}, map[string]engineSource{
		"pytorch":      {source, repo, ref},
		stage.MacOSSDK: {dir: macosSdk},
	})
}
