package pipelines

import (
	"context"
	"strconv"

	"dagger.io/dagger"

	"dagger/kiln/internal/output/pack"
)

// Pack returns a directory with a tree's packages and their hashes.
func (p Pipeline) Pack(ctx context.Context, tree *dagger.Directory, o pack.Options) (*dagger.Directory, error) {
	const out = "/packages"
	container := p.toolchain(nil).WithMountedDirectory(treeDir, tree).WithExec([]string{
		program, "package", treeDir, "--output=" + out, "--format=" + o.Format,
		"--runtime-only=" + strconv.FormatBool(o.RuntimeOnly),
		"--name=" + o.Name, "--version=" + o.Version, "--label=" + o.Label,
	})
	_, err := container.Sync(ctx)
	return container.Directory(out), explain(err)
}

// Diff says what changed between two outputs.
func (p Pipeline) Diff(ctx context.Context, before, after *dagger.Directory) (string, error) {
	container := p.toolchain(nil).WithMountedDirectory("/before", before).WithMountedDirectory("/after", after)
	return stdout(ctx, container.WithExec([]string{program, "diff", "/before", "/after"}))
}
