package source

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
)

var shortCommit = regexp.MustCompile(`^[0-9a-fA-F]{7,39}$`)

// ResolveArgs returns git's arguments for looking up a ref.
func ResolveArgs(repo, ref string) []string {
	return []string{"ls-remote", "--", repo, ref, ref + "^{}"}
}

// Resolve returns the commit that ref points to now. It always asks the remote, unless ref is a full commit hash.
func (g Git) Resolve(ctx context.Context, repo, ref string) (string, error) {
	if IsCommit(ref) {
		return ref, nil
	}
	listing, err := g.runRemote(ctx, "", ResolveArgs(repo, ref)...)
	if err != nil {
		return "", fmt.Errorf("could not look up %s in %s: %w\n%s%s",
			ref, repo, err, g.lookupRemedy(repo, ref), pullRequestHint(ref))
	}
	commit := pickCommit(listing, ref)
	switch {
	case commit != "":
		return commit, files.Write(g.lastCommitFile(repo, ref), []byte(commit))
	case shortCommit.MatchString(ref) && IsLocal(repo):
		return expandCommit(ctx, repo, ref)
	case shortCommit.MatchString(ref):
		return "", fmt.Errorf("%s has no tag or branch %s; if that is a commit, give all 40 digits, "+
			"because a server cannot look up a short hash", repo, ref)
	}
	return "", fmt.Errorf("%s has no tag, branch or pull request %s; `git ls-remote %s` lists its refs%s",
		repo, ref, repo, pullRequestHint(ref))
}

// lastCommitFile returns the file that records the commit which ref pointed to at the last successful lookup.
func (g Git) lastCommitFile(repo, ref string) string {
	return filepath.Join(g.bareDir(repo)+".refs", fmt.Sprintf("%x", sha256.Sum256([]byte(ref))))
}

func (g Git) lookupRemedy(repo, ref string) string {
	lastCommit, err := os.ReadFile(g.lastCommitFile(repo, ref))
	if err != nil {
		return "check the address and the network, or pass a local directory as the source"
	}
	return fmt.Sprintf("it last pointed to %s; give that commit as the ref to build from the cache", lastCommit)
}

// pickCommit finds ref in the output of `git ls-remote`, with git's own order of precedence. For an annotated tag it
// returns the tagged commit.
func pickCommit(listing, ref string) string {
	commits := map[string]string{}
	for line := range strings.Lines(listing) {
		commit, name, ok := strings.Cut(strings.TrimSpace(line), "\t")
		if ok {
			commits[name] = commit
		}
	}
	for _, prefix := range []string{"", "refs/", "refs/tags/", "refs/heads/"} {
		for _, suffix := range []string{"^{}", ""} {
			commit := commits[prefix+ref+suffix]
			if commit != "" {
				return commit
			}
		}
	}
	return ""
}

// expandCommit returns the full hash for a short hash in a local repository.
func expandCommit(ctx context.Context, repo, short string) (string, error) {
	dir := repo
	address, err := url.Parse(repo)
	if err == nil && address.Scheme == "file" {
		dir = address.Path
	}
	// This needs the user's git configuration, whose safe.directory allows a repository that another user owns.
	commit, err := proc.Command{
		Args: []string{"git", "-C", dir, "rev-parse", "--verify", short + "^{commit}"},
		Env:  userEnv(),
	}.Output(ctx)
	if err != nil {
		return "", fmt.Errorf("%s has no tag or branch %s, and no unique commit with that prefix: "+
			"check the ref, or give more digits\n%w", repo, short, err)
	}
	return commit, nil
}

// Peel returns the commit that a fetched object refers to. The two hashes differ if the object is an annotated tag.
func (g Git) Peel(ctx context.Context, repo, object string) (string, error) {
	return g.runInCache(ctx, repo, "rev-parse", "--verify", object+"^{commit}")
}
