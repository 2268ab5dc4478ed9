package main

import (
	"context"

	sdk "dagger.io/dagger"

	"dagger/kiln/internal/dagger"
	"dagger/kiln/pipelines"
)

// Put a tree's programs into a small container, ready to publish
func (k *Kiln) Runtime(
	ctx context.Context,
	// The output of a build with --programs and, for CUDA, with --cuda-runtime bundle.
	tree *dagger.Directory,
) (*dagger.Container, error) {
	return call[*dagger.Container](ctx, k, func(p pipelines.Pipeline) (*sdk.Container, error) {
		dir, err := toSDK[*sdk.Directory](ctx, p.Client, tree)
		if err != nil {
			return nil, err
		}
		return p.Runtime(ctx, dir)
	})
}
