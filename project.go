package main

import (
	"context"

	sdk "dagger.io/dagger"

	"dagger/kiln/internal/dagger"
	"dagger/kiln/pipelines"
)

// Write a first project file, and a GitHub workflow that builds it
func (k *Kiln) Init(
	ctx context.Context,
	// What to build: a command's name after build-. Default: llama
	// +optional
	build string,
	// kiln's repository on GitHub, as OWNER/kiln, for the workflow. Default: the one that released this program
	// +optional
	kilnRepo string,
) (*dagger.Directory, error) {
	return call[*dagger.Directory](ctx, k, func(p pipelines.Pipeline) (*sdk.Directory, error) {
		return p.Init(build, kilnRepo)
	})
}

// Move a project's lock to the commits that its refs point to now
//
// +cache="never"
func (k *Kiln) Update(
	ctx context.Context,
	// The directory with the project file.
	// +ignore=["**", "!**/*.toml", "!**/*.lock"]
	project *dagger.Directory,
	// The engines whose refs to look up. Default: all
	// +optional
	engines []string,
	// The path of the project file, which under Dagger starts at --project. Default: kiln.toml
	// +optional
	file string,
	// Look up only the refs that the lock lacks.
	// +optional
	missing bool,
) (*dagger.Directory, error) {
	return onDirectory(ctx, k, project, func(p pipelines.Pipeline, dir *sdk.Directory) (*sdk.Directory, error) {
		return p.Update(ctx, dir, file, engines, missing)
	})
}

// List the targets of a project file, each with its command and flags
func (k *Kiln) Targets(
	ctx context.Context,
	// The directory with the project file.
	// +ignore=["**", "!**/*.toml"]
	project *dagger.Directory,
	// The path of the project file, which under Dagger starts at --project. Default: kiln.toml
	// +optional
	file string,
) (string, error) {
	return connect(ctx, k, func(p pipelines.Pipeline) (string, error) {
		dir, err := toSDK[*sdk.Directory](ctx, p.Client, project)
		if err != nil {
			return "", err
		}
		return p.Targets(ctx, dir, file)
	})
}
