package main

import (
	"context"

	sdk "dagger.io/dagger"

	"dagger/kiln/internal/dagger"
	"dagger/kiln/pipelines"
)

// Audit an output against its manifest, without running anything in it
func (k *Kiln) Verify(
	ctx context.Context,
	// The output of a build.
	tree *dagger.Directory,
	// Print the report as JSON.
	// +optional
	asJSON bool,
	// Also link a program to the output, and run the program.
	// This runs the output's code and CMake files, so use it only on an output that you trust.
	// +optional
	run bool,
) (string, error) {
	return connect(ctx, k, func(p pipelines.Pipeline) (string, error) {
		dir, err := toSDK[*sdk.Directory](ctx, p.Client, tree)
		if err != nil {
			return "", err
		}
		return p.Verify(ctx, dir, asJSON, run)
	})
}
