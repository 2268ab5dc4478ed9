package recipe

import "dagger/kiln/internal/wheel"

// WheelsRevision counts the changes to the recipes that give other wheels for the same request. A manifest records
// its revision, and reproduce builds with that one.
//
//	0  PyTorch without MKLDNN, on the pthreads OpenBLAS; the compiler's own libstdc++; a fixed list of licences
//	1  upstream's defaults; manylinux_2_28; each bundled library's licence; SGLang's data files; a record of pip's torch
const WheelsRevision = 1

// Wheels are the choices of a build of wheels.
type Wheels struct {
	// Revision is WheelsRevision, except in a replay of an earlier kiln's manifest.
	Revision int `json:"revision,omitempty"`

	Pythons []string `json:"pythons"`
	// Version is empty if the source is to tell it. BuildNumber, if above 1, is still to be added to that.
	Version     string `json:"version,omitempty"`
	BuildNumber int    `json:"buildNumber,omitempty"`
	PackageName string `json:"packageName,omitempty"`
	// Commit is what to record for a source that is a directory.
	Commit string `json:"commit,omitempty"`

	Profile     string `json:"profile,omitempty"`
	FromSource  bool   `json:"fromSource,omitempty"`
	NVCCThreads int    `json:"nvccThreads,omitempty"`
	// ForCUDA12 says that the Python package's dependencies are changed to those for CUDA 12.
	ForCUDA12 bool `json:"forCUDA12,omitempty"`
	// IndexURL and TorchIndexURL hold no login. Wheelhouse says that the user gave a directory of wheels.
	IndexURL      string `json:"indexURL,omitempty"`
	TorchIndexURL string `json:"torchIndexURL,omitempty"`
	Wheelhouse    bool   `json:"wheelhouse,omitempty"`
	// TorchFromConda says that the kernel is built against conda-forge's torch, if there is one of the pinned version.
	// A manifest has it only if there was.
	TorchFromConda bool `json:"torchFromConda,omitempty"`

	CFlags   []string `json:"cflags,omitempty"`
	CXXFlags []string `json:"cxxflags,omitempty"`
}

// Package is one wheel that a source gives.
type Package struct {
	// Dir is where the source has it.
	Dir string
	// Copies maps files of the source to others that are copied over them first.
	Copies map[string]string
	// Edits maps files of the source to pairs of a text and its replacement, if the source has those files.
	Edits map[string][]string
	// FilesFromGit says that the build would ask git for the package's data files, and a source has no .git.
	FilesFromGit bool
	// Name and Version, if set, are written into its pyproject.toml, and the wheel must have them.
	Name, Version string
	// Extra, if set, is what users must install it with.
	Extra string
	// Pure says that it has nothing to compile.
	Pure bool
	// Torch, if set, is the requirement for the torch that it is built against, such as torch==2.9.0.
	Torch string
	// Env and Options are its environment and its CMake arguments. Prelude is CMake code to run right after project().
	Env, Options []string
	Prelude      string
	// OwnBuildDir says that it must be built where its pyproject.toml says.
	OwnBuildDir bool
	// Downloads says that its CMake files fetch other projects.
	Downloads bool
	// March, if set, is the -march of every file, whatever the project says.
	March string
	// OpenMPDir, if set, is where the wheel keeps the OpenMP runtime.
	OpenMPDir string
	// Excluded are patterns for the libraries that are not to be bundled.
	Excluded []string
	// Bundled names the conda packages whose licences revision 0 adds. Later revisions look at what the wheel bundles.
	Bundled []string
	// Finish, if set, adjusts the built wheel or refuses it.
	Finish func(*wheel.Wheel) error
}
