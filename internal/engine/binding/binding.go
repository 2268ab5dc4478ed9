// Package binding builds a user's own Python or Node.js project against a tree.
package binding

import (
	"fmt"
	"io/fs"
	"path"
	"slices"

	"dagger/kiln/internal/compile/jobs"
	"dagger/kiln/internal/compile/python"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/output/artifact"
	"dagger/kiln/internal/output/npm"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/target/platform"
)

const pyproject = "pyproject.toml"

// From CMake 4.1, a cross build would look for an interpreter that runs on the target.
const prelude = "if(POLICY CMP0190)\n  cmake_policy(SET CMP0190 OLD)\nendif()\n"

// Engine stands for any binding. It has no upstream.
var Engine = &engine.Python{
	Project: engine.Project{
		Name:         engine.BindingName,
		Title:        engine.BindingName,
		Inspect:      inspect,
		MemoryPerJob: jobs.GiB,
		Commands:     commands,
	},
	Packages: packages,
}

func commands(engine.Engine, engine.Catalog) []engine.Command {
	return []engine.Command{{
		Command: spec.Command{
			Name:    engine.BindingCommand,
			Summary: "Build your own binding against a tree, as wheels or npm packages",
			Example: `  kiln build-binding --source python --tree out/windows --python 3.12,3.13 -o dist
  kiln build-binding --source node --tree out/linux --node -o dist`,
			Options: slices.Concat(spec.OutputOptions, spec.BindingOptions(engine.BindingName), spec.CompilerOptions,
				spec.CommonOptions),
			Wheels: true,
		},
		Engine:        engine.BindingName,
		Resolve:       resolve,
		ReadVariables: func(*spec.Variables, spec.Resolved) {},
		Artifact:      func(b spec.Build) artifact.Artifact { return artifact.Binding{Settings: b.Settings} },
	}}
}

func packages(_ fs.FS, s spec.Settings, _ source.Origin) ([]engine.Package, error) {
	return []engine.Package{{Dir: ".", Name: s.Wheels.PackageName, Version: s.Wheels.Version, Prelude: prelude}}, nil
}

func inspect(fsys fs.FS, s spec.Settings) error {
	if s.Wheels.Node {
		_, err := npm.ReadProject(fsys, s.Wheels.PackageName, s.Wheels.Version)
		return err
	}
	project, err := python.ReadProject(fsys, pyproject)
	if err != nil {
		return err
	}
	system := s.Platform().OS
	if project.BuildsWith("numpy") && system.ABI != platform.ABIGlibc {
		return fmt.Errorf("kiln has NumPy's headers only for Linux with glibc, and their types differ on %s: "+
			"use the buffer protocol, or pybind11's or nanobind's arrays", system.Name)
	}
	if system.ABI != platform.ABIMusl {
		return nil
	}
	names, err := files.List(fsys)
	if i := slices.IndexFunc(names, isCompiled); i >= 0 {
		return fmt.Errorf("there are no headers of a Python for musl, so %s cannot be compiled: "+
			"call the libraries through ctypes, or build for glibc", names[i])
	}
	return err
}

func isCompiled(name string) bool {
	return slices.Contains([]string{".c", ".cc", ".cpp", ".cxx", ".pyx"}, path.Ext(name))
}
