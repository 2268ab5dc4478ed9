package source

import (
	"context"
	"strings"
)

// sparseFiles lists, as lines of `git ls-tree`, a commit's files in the Sparse directories.
func (g Git) sparseFiles(ctx context.Context, repo, commit string) (string, error) {
	return local(ctx, nil, append([]string{"--git-dir", g.bare(repo), "ls-tree", "-r", "-z", commit, "--"}, g.Sparse...)...)
}

// fetchSparse fetches a commit's directories without their files, and then the files that are wanted.
func (g Git) fetchSparse(ctx context.Context, repo, commit string) error {
	bare := g.bare(repo)
	// git takes a filter only from a remote that has a name.
	if _, err := local(ctx, nil, "--git-dir", bare, "config", "remote.origin.url", repo); err != nil {
		return err
	}
	if _, err := g.remote(ctx, "", g.FetchArgs(repo, commit)...); err != nil {
		return err
	}
	listing, err := g.sparseFiles(ctx, repo, commit)
	if err != nil {
		return err
	}
	var blobs strings.Builder
	for entry := range strings.SplitSeq(listing, "\x00") {
		if fields := strings.Fields(entry); len(fields) > 2 && fields[1] == "blob" {
			blobs.WriteString(fields[2] + "\n")
		}
	}
	if blobs.Len() > 0 {
		if _, err := g.remote(ctx, blobs.String(), "--git-dir", bare, "-c", "fetch.negotiationAlgorithm=noop",
			"fetch", "--quiet", "--no-tags", "--filter=blob:none", "--stdin", "origin"); err != nil {
			return err
		}
	}
	_, err = local(ctx, nil, "--git-dir", bare, "update-ref", fetched(commit), commit)
	return err
}

// checkoutSparse writes the Sparse directories through an index that has nothing else.
func (g Git) checkoutSparse(ctx context.Context, repo, commit, dst string, env []string) error {
	listing, err := g.sparseFiles(ctx, repo, commit)
	if err != nil {
		return err
	}
	index := localCommand(env, "--git-dir", g.bare(repo), "--work-tree", dst, "update-index", "-z", "--index-info")
	index.Stdin = listing
	if _, err := index.Output(ctx); err != nil {
		return err
	}
	_, err = local(ctx, env, g.CheckoutArgs(repo, commit, dst)...)
	return err
}
