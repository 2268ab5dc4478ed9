package main

import (
	"context"

	sdk "dagger.io/dagger"

	"dagger/kiln/internal/dagger"
	"dagger/kiln/internal/output/pack"
	"dagger/kiln/pipelines"
)

// This function is not called Package, because Dagger would write that keyword into every Go module that uses kiln.

// Write a tree as a reproducible archive or wheel, with SHA256SUMS
func (k *Kiln) Pack(
	ctx context.Context,
	// The output of a build.
	tree *dagger.Directory,
	// tar.gz, zip or wheel. Default: zip for Windows, otherwise tar.gz
	// +optional
	format string,
	// Leave out the headers, the static libraries and the packages for linking. The licences stay.
	// +optional
	runtimeOnly bool,
	// The start of the file's name. Default: the engine's name
	// +optional
	name string,
	// The package's version. Default: the engine's tag or commit
	// +optional
	version string,
	// The end of an archive's name, or a wheel's local version. Default: the target's description, or none
	// +optional
	label string,
) (*dagger.Directory, error) {
	options := pack.Options{Format: format, RuntimeOnly: runtimeOnly, Name: name, Version: version, Label: label}
	return onDirectory(ctx, k, tree, func(p pipelines.Pipeline, dir *sdk.Directory) (*sdk.Directory, error) {
		return p.Pack(ctx, dir, options)
	})
}

// Say what changed between two outputs: commits, options, libraries, symbols, headers and sizes
func (k *Kiln) Diff(
	ctx context.Context,
	// The earlier output.
	before *dagger.Directory,
	// The later output.
	after *dagger.Directory,
) (string, error) {
	return connect(ctx, k, func(p pipelines.Pipeline) (string, error) {
		dirs, err := directoriesToSDK(ctx, p.Client, []*dagger.Directory{before, after})
		if err != nil {
			return "", err
		}
		return p.Diff(ctx, dirs[0], dirs[1])
	})
}
