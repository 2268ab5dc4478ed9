package engine

import (
	"context"
	"io/fs"

	"dagger/kiln/images"
	"dagger/kiln/internal/compile/jobs"
	"dagger/kiln/internal/compile/python"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/output/wheel"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/target/toolchain"
)

// Python is an engine that is built as wheels.
type Python struct {
	Project

	// Packages lists the source's packages in the order in which they are built. Only the last may need torch.
	Packages func(fs.FS, spec.Settings, source.Origin) ([]Package, error)

	// HostTools lists the programs that a cross build runs on the builder. CrossOptions returns the CMake arguments of
	// a cross build, given the directory whose bin/ has those programs.
	HostTools    []HostTool
	CrossOptions func(hostTools string) []string

	// CanShard says that the engine has one package, and that its commands take spec.ShardOptions.
	CanShard bool
	// Costs lists the files whose time or memory their size does not suggest.
	Costs []jobs.Cost

	// Locks, if set, lists the locks that AddFiles takes files from.
	Locks func(spec.Settings) []images.Toolchain
	// AddFiles, if set, adds files beside the built wheels.
	AddFiles func(BuiltWheels) error
	// Published, if set, says what pip downloads for the settings. It returns nil if pip downloads nothing.
	Published func(spec.Wheels) *Published
}

// Check refuses a source whose packages cannot be listed.
func (p *Python) Check(fsys fs.FS, settings spec.Settings) error {
	if err := p.inspect(fsys, settings); err != nil {
		return err
	}
	_, err := p.Packages(fsys, settings, source.Origin{})
	return err
}

// Package is one wheel that a source gives.
type Package struct {
	// Dir is the package's directory in the source.
	Dir string
	// Copies maps files of the source to the files that replace them before the build.
	Copies map[string]string
	// Edits maps files of the source to pairs of a text and its replacement. A file that the source lacks is skipped.
	Edits map[string][]string
	// FilesFromGit says that the build would ask git for the package's data files. kiln's copy has no .git.
	FilesFromGit bool
	// Name and Version, if set, are written into pyproject.toml, and the wheel must have them.
	Name, Version string
	// Extra, if set, is the extra that users must install the package with.
	Extra string
	// Pure says that the package has nothing to compile.
	Pure bool
	// Torch, if set, returns the requirement for the torch that the package is built against, such as torch==2.9.0.
	// The build imports that torch, so it is never a cross build, and the builder's Python is the target's.
	Torch func(context.Context, python.Interpreter) (string, error)
	// Env is the build's environment, and Options are its CMake arguments.
	Env, Options []string
	// Prelude is CMake code that runs right after the project() call.
	Prelude string
	// OwnBuildDir says that the package must be built in the directory that its pyproject.toml names.
	OwnBuildDir bool
	// Downloads says that the package's CMake files fetch other projects.
	Downloads bool
	// March, if set, is the -march of every file, whatever the project says.
	March string
	// OpenMPDir, if set, is the wheel's directory for the OpenMP runtime.
	OpenMPDir string
	// Excluded has patterns for the libraries that the wheel must not bundle.
	Excluded []string
	// Finish, if set, edits the built wheel or refuses it.
	Finish func(*wheel.Wheel) error
}

// HostTool is a CMake project in the source whose programs a cross build runs.
type HostTool struct {
	// Dirs lists the directories in which the project's CMakeLists.txt has been.
	Dirs    []string
	Options []string
	// Programs lists the programs of every version, and Optional lists the programs of some versions.
	Programs, Optional []string
}

// BuiltWheels describes the wheels of one Python to AddFiles.
type BuiltWheels struct {
	Dir      string
	Settings spec.Settings
	// Requirements pins each wheel.
	Requirements []string
	// TorchVersion is the version of the torch that a package was built against, if there was one.
	TorchVersion string
	// Locks has the installed locks of Python.Locks.
	Locks []toolchain.Packages
}

// Published describes packages that pip downloads with all their dependencies.
type Published struct {
	// Requirement is the package to download, unless the source gave a wheel of that package.
	Requirement string `json:"requirement"`
	// TorchFirst says that torch must come from its own index, because the package does not pin torch's version.
	TorchFirst bool `json:"torchFirst,omitempty"`
}
