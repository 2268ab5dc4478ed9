package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"dagger/kiln/internal/sys/files"
)

// FetchArgs returns git's arguments for fetching one commit, without its history, into the cache.
func (g Git) FetchArgs(repo, commit string) []string {
	args := []string{"--git-dir", g.bareDir(repo), "fetch", "--quiet", "--no-tags", "--depth=1"}
	if g.Sparse != nil {
		return append(args, "--filter=blob:none", "origin", commit)
	}
	return append(args, "--", repo, commit+":"+fetchedRef(commit))
}

// fetchedRef returns the ref that marks a commit as complete in the cache. git writes the ref after the last object.
func fetchedRef(commit string) string { return "refs/kiln/" + commit }

// fetch fetches a commit, unless the cache already has the commit. The caller must hold the repository's lock.
func (g Git) fetch(ctx context.Context, repo, commit string) error {
	if g.isFetched(ctx, repo, commit) {
		return nil
	}
	bareDir := g.bareDir(repo)
	if err := removeLeftovers(bareDir); err != nil {
		return err
	}
	if _, err := isolatedCommand(nil, "init", "--quiet", "--bare", "--template=", bareDir).Output(ctx); err != nil {
		return err
	}
	g.Log.Printf("fetching %s from %s", commit, repo)
	var err error
	if g.Sparse != nil {
		err = g.fetchSparse(ctx, repo, commit)
	} else {
		_, err = g.runRemote(ctx, "", g.FetchArgs(repo, commit)...)
	}
	if err != nil {
		return fmt.Errorf("could not fetch %s from %s: %w\n"+
			"check that this repository has the commit and can be reached", commit, repo, err)
	}
	return nil
}

func (g Git) isFetched(ctx context.Context, repo, commit string) bool {
	_, err := g.runInCache(ctx, repo, "rev-parse", "--verify", fetchedRef(commit))
	return err == nil
}

// removeLeftovers removes the lock files and unfinished packs of a git process that was killed.
func removeLeftovers(bareDir string) error {
	names, err := files.List(os.DirFS(bareDir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	for _, name := range names {
		isLeftover := strings.HasSuffix(name, ".lock") || strings.HasPrefix(filepath.Base(name), "tmp_")
		if !isLeftover {
			continue
		}
		if err := os.Remove(filepath.Join(bareDir, name)); err != nil {
			return err
		}
	}
	return nil
}
