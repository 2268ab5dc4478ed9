package rocshmem

import (
	"path/filepath"
	"regexp"

	"dagger/kiln/images"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/output/artifact"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/target/backend"
)

func commands(self engine.Engine, all engine.Catalog) []engine.Command {
	project := self.Upstream()
	return []engine.Command{{
		Command: spec.Command{
			Name:    "build-rocshmem",
			Summary: "Build rocSHMEM with all its backends and its functional tests",
			Example: `  kiln build-rocshmem --gpu-archs gfx942,gfx950 -o out
  source out/rocshmem.env`,
			Options: engine.BuildOptions(
				spec.SourceOptions(project.Source("")), spec.ROCSHMEMOptions, spec.CommonOptions),
		},
		Resolve: func(r *spec.Resolver) {
			resolveTarget(r)
			all.ResolveSource(r, project, "")
		},
		ReadVariables: readVariables,
		Artifact:      describe,
	}}
}

func resolveTarget(r *spec.Resolver) {
	r.ROCm = true
	r.NoOpenMP = true
	if len(r.GPUArchs) == 0 {
		r.GPUArchs = []string{spec.DefaultROCSHMEMArch}
	}
	r.ResolveTarget()
	r.ResolveCMakeArgs()
	// The CPU levels are ggml's.
	r.CPU = ""
	r.ROCmImage = images.ROCmWithSDMA

	r.Problems.CheckAbsolute("--mpi", r.MPIPath)
	r.MPI = r.MPIPath != ""
	r.Tools.MPIPath = r.MPIPath
}

// readVariables reads the variables of the script that built rocSHMEM inside a checkout of ROCm's monorepo.
func readVariables(v *spec.Variables, _ spec.Resolved) {
	v.Copy("ROCM_PATH", "rocm-path")
	v.Copy("GPU_TARGETS", "gpu-archs")
	v.Copy("RCCL_BUILD_JOBS", "jobs")
	for _, variable := range []string{"RCCL_DEVICE_API_WORKDIR", "WORKDIR"} {
		if checkout := v.Get(variable); checkout != "" {
			v.Add(variable, "source", checkout)
			v.Add(variable, "output", filepath.Join(checkout, ".ci-out", "rocshmem"))
			break
		}
	}
	if v.Get("MPI_HOME") != "" {
		v.Add("MPI_HOME", "", `the script did not link that MPI either; to do so, add --mpi "$MPI_HOME"`)
	}
}

func describe(b spec.Build) artifact.Artifact {
	return artifact.Tree{
		Settings:          b.Settings,
		InstalledPrograms: []string{testProgram},
		// Only a program has the library's finished GPU code.
		Kernels:      map[*backend.Backend]*regexp.Regexp{backend.ROCm: regexp.MustCompile("^" + testProgram + "$")},
		OwnLibraries: []string{"rocshmem"},
	}
}
