// Package sglang builds SGLang: a Python package, and a package of kernels that is compiled against torch.
package sglang

import (
	"regexp"

	"dagger/kiln/internal/compile/jobs"
	"dagger/kiln/internal/compile/python"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/output/artifact"
	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/target/backend"
)

const name = "sglang"

// Engine is SGLang.
var Engine = &engine.Python{
	Project: engine.Project{
		Name:         name,
		Title:        "SGLang",
		Licence:      "Apache-2.0",
		Repo:         "https://github.com/sgl-project/sglang",
		Ref:          "v0.5.21",
		Marks:        []string{"python/pyproject.toml", "python/sglang"},
		MemoryPerJob: 4 * jobs.GiB,
		Commands:     commands,
	},
	Packages:  packages,
	Locks:     runtimeLocks,
	AddFiles:  addFiles,
	Published: published,
}

func commands(self engine.Engine, all engine.Catalog) []engine.Command {
	project := self.Upstream()
	return []engine.Command{{
		Command: spec.Command{
			Name:    "build-sglang",
			Summary: "Build SGLang's wheels, or download its published ones",
			Example: `  kiln build-sglang --python 3.12 -o out
  kiln build-sglang --cuda --version 0.5.21 -o out
  pip install -r out/requirements.txt out/*.whl`,
			Options: engine.BuildOptions(
				spec.SourceOptions(project.Source("")), spec.SGLangOptions, spec.CompilerOptions, spec.CommonOptions),
			Wheels: true,
		},
		Engine:        name,
		Resolve:       func(r *spec.Resolver) { resolve(r, project, all) },
		ReadVariables: readVariables,
		Artifact:      describe,
	}}
}

func published(w spec.Wheels) *engine.Published {
	if !isPublished(w) {
		return nil
	}
	return &engine.Published{
		Requirement: python.Requirement(name, profiles[w.Profile].extra, w.Version),
		// For ROCm, SGLang asks for no version of torch.
		TorchFirst: w.Profile == rocmProfile && w.TorchIndexURL != "",
	}
}

func describe(b spec.Build) artifact.Artifact {
	wheels := artifact.Wheels{
		Settings:  b.Settings,
		Revision:  b.Revision,
		Published: isPublished(b.Wheels),
		Kernels:   map[*backend.Backend]*regexp.Regexp{backend.ROCm: regexp.MustCompile(`^common_ops\.`)},
	}
	// kiln promises instructions only for the CPU that kiln chose.
	if b.Wheels.Profile == cpuProfile && march(b.Wheels) == defaultMarch {
		wheels.CPUKernel = []string{binary.AVX512, binary.AMX}
	}
	return wheels
}
