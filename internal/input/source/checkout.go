package source

import (
	"context"
	"os"

	"dagger/kiln/internal/sys/cache"
)

// CheckoutArgs returns git's arguments for writing a fetched commit's files to dst.
func (g Git) CheckoutArgs(repo, commit, dst string) []string {
	args := []string{"--git-dir", g.bareDir(repo), "--work-tree", dst}
	if g.Sparse != nil {
		return append(args, "checkout-index", "--all")
	}
	return append(args, "read-tree", "--reset", "-u", commit)
}

// Checkout writes a commit's files to dst, without a .git directory. It also checks out each submodule whose path
// wanted accepts, and returns those submodules, including nested submodules. A sparse checkout has no submodules.
func (g Git) Checkout(ctx context.Context, repo, commit, dst string, wanted func(path string) bool) ([]Origin, error) {
	fetch := func() error { return g.fetch(ctx, repo, commit) }
	if err := cache.Locked(ctx, g.bareDir(repo), g.Log, fetch); err != nil {
		return nil, err
	}
	if err := g.writeFiles(ctx, repo, commit, dst); err != nil {
		return nil, err
	}
	if g.Sparse != nil {
		return nil, nil
	}
	return g.checkoutSubmodules(ctx, repo, commit, dst, wanted)
}

// writeFiles uses a temporary index, so that several builds can check out from one cached repository at once.
func (g Git) writeFiles(ctx context.Context, repo, commit, dst string) error {
	if err := os.MkdirAll(dst, 0o755); err != nil {
		return err
	}
	index := dst + ".index"
	defer os.Remove(index)
	env := []string{"GIT_INDEX_FILE=" + index}
	if g.Sparse != nil {
		if err := g.writeSparseIndex(ctx, repo, commit, dst, env); err != nil {
			return err
		}
	}
	if _, err := isolatedCommand(env, g.CheckoutArgs(repo, commit, dst)...).Output(ctx); err != nil {
		return err
	}
	// A submodule's index lies inside its parent's checkout, so a failure to remove the index is an error.
	return os.RemoveAll(index)
}
