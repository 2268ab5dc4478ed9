package source

import (
	"context"
	"strings"
)

// listSparseFiles returns the output of `git ls-tree -z` for a commit's files in the Sparse directories.
func (g Git) listSparseFiles(ctx context.Context, repo, commit string) (string, error) {
	args := append([]string{"ls-tree", "-r", "-z", commit, "--"}, g.Sparse...)
	return g.runInCache(ctx, repo, args...)
}

// fetchSparse fetches a commit's trees without their blobs, and then the blobs in the Sparse directories.
func (g Git) fetchSparse(ctx context.Context, repo, commit string) error {
	// git accepts --filter only for a named remote.
	if _, err := g.runInCache(ctx, repo, "config", "remote.origin.url", repo); err != nil {
		return err
	}
	if _, err := g.runRemote(ctx, "", g.FetchArgs(repo, commit)...); err != nil {
		return err
	}
	if err := g.fetchSparseBlobs(ctx, repo, commit); err != nil {
		return err
	}
	_, err := g.runInCache(ctx, repo, "update-ref", fetchedRef(commit), commit)
	return err
}

func (g Git) fetchSparseBlobs(ctx context.Context, repo, commit string) error {
	listing, err := g.listSparseFiles(ctx, repo, commit)
	if err != nil {
		return err
	}
	var blobs strings.Builder
	for entry := range strings.SplitSeq(listing, "\x00") {
		// An entry is: mode, type, hash, path.
		fields := strings.Fields(entry)
		if len(fields) > 2 && fields[1] == "blob" {
			blobs.WriteString(fields[2] + "\n")
		}
	}
	if blobs.Len() == 0 {
		return nil
	}
	_, err = g.runRemote(ctx, blobs.String(), "--git-dir", g.bareDir(repo), "-c", "fetch.negotiationAlgorithm=noop",
		"fetch", "--quiet", "--no-tags", "--filter=blob:none", "--stdin", "origin")
	return err
}

// writeSparseIndex adds only the files in the Sparse directories to the index that env names.
func (g Git) writeSparseIndex(ctx context.Context, repo, commit, dst string, env []string) error {
	listing, err := g.listSparseFiles(ctx, repo, commit)
	if err != nil {
		return err
	}
	command := isolatedCommand(env,
		"--git-dir", g.bareDir(repo), "--work-tree", dst, "update-index", "-z", "--index-info")
	command.Stdin = listing
	_, err = command.Output(ctx)
	return err
}
