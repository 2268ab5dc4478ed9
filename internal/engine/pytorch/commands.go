package pytorch

import (
	"context"

	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/output/artifact"
	"dagger/kiln/internal/output/wheel"
	"dagger/kiln/internal/spec"
)

const (
	buildWheels   = "build-pytorch"
	buildLibtorch = "build-libtorch"
)

func commands(self engine.Engine, all engine.Catalog) []engine.Command {
	project := self.Upstream()
	options := func(own []spec.Option) []spec.Option {
		return engine.BuildOptions(
			spec.SourceOptions(project.Source("")), own, spec.TorchOptions, spec.CompilerOptions, spec.CommonOptions,
			spec.ShardOptions)
	}
	resolveBuild := func(r *spec.Resolver) { resolve(r, project, all) }
	return []engine.Command{
		{
			Command: spec.Command{
				Name:    buildWheels,
				Summary: "Build PyTorch as a wheel for each Python",
				Example: `  kiln build-pytorch --version 2.14.1 --python 3.12,3.14t -o out
  kiln build-pytorch --source ../pytorch --platform darwin/arm64 -o out`,
				Options: options(spec.PyTorchOptions),
				Wheels:  true,
			},
			Engine:        project.Name,
			Resolve:       resolveBuild,
			ReadVariables: readVariables,
			Artifact:      describeWheels,
		},
		{
			Command: spec.Command{
				Name:    buildLibtorch,
				Summary: "Build PyTorch's C++ libraries as a zip, from source or from a wheel",
				Example: `  kiln build-libtorch --version 2.14.1 -o out
  kiln build-libtorch --wheel torch-2.14.1-cp312-cp312-macosx_11_0_arm64.whl -o out`,
				Options: options(spec.LibtorchOptions),
				Wheels:  true,
			},
			Engine:        project.Name,
			Resolve:       resolveBuild,
			ReadVariables: readVariables,
			Artifact:      describeLibtorch,
			Repack:        &engine.Repack{Write: writeLibtorch, Commit: (*wheel.Wheel).TorchCommit},
		},
	}
}

func describeWheels(b spec.Build) artifact.Artifact {
	return artifact.Wheels{Settings: b.Settings, Revision: b.Revision}
}

func describeLibtorch(b spec.Build) artifact.Artifact {
	return artifact.Archive{
		Settings: b.Settings, Revision: b.Revision, Name: "libtorch", FromUsersWheel: len(b.Wheels.Pythons) == 0,
	}
}

func writeLibtorch(ctx context.Context, w *wheel.Wheel, out, scratch string) (string, error) {
	return w.WriteLibtorch(ctx, out, scratch)
}
