package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/cache"
	"dagger/kiln/internal/files"
	"dagger/kiln/internal/proc"
)

// Origin says exactly which source a build used.
type Origin struct {
	Name string `json:"name"`
	// Repo, Ref and Commit are set for a repository.
	Repo       string   `json:"repo,omitempty"`
	Ref        string   `json:"ref,omitempty"`
	Commit     string   `json:"commit,omitempty"`
	Submodules []Origin `json:"submodules,omitempty"`
	// SHA256 is set for a directory, and covers the names, modes and contents of the files that Snapshot took.
	SHA256 string `json:"sha256,omitempty"`
}

// ShortCommit returns the commit's first digits, or "unknown" for a directory, as the engines themselves say without git.
func (o Origin) ShortCommit(digits int) string {
	return cmp.Or(o.Commit[:min(digits, len(o.Commit))], "unknown")
}

var shortCommit = regexp.MustCompile(`^[0-9a-fA-F]{7,39}$`)

// ResolveArgs are git's arguments for looking a ref up.
func ResolveArgs(repo, ref string) []string {
	return []string{"ls-remote", "--", repo, ref, ref + "^{}"}
}

// FetchArgs are git's arguments for fetching one commit, without its history, into the cache.
func (g Git) FetchArgs(repo, commit string) []string {
	args := []string{"--git-dir", g.bare(repo), "fetch", "--quiet", "--no-tags", "--depth=1"}
	if g.Sparse != nil {
		return append(args, "--filter=blob:none", "origin", commit)
	}
	return append(args, "--", repo, commit+":"+fetched(commit))
}

// CheckoutArgs are git's arguments for writing a fetched commit's files to dst.
func (g Git) CheckoutArgs(repo, commit, dst string) []string {
	args := []string{"--git-dir", g.bare(repo), "--work-tree", dst}
	if g.Sparse != nil {
		return append(args, "checkout-index", "--all")
	}
	return append(args, "read-tree", "--reset", "-u", commit)
}

// Resolve returns the commit that ref points to now. Only a full commit hash is answered without asking the remote.
func (g Git) Resolve(ctx context.Context, repo, ref string) (string, error) {
	if IsCommit(ref) {
		return ref, nil
	}
	memory := filepath.Join(g.bare(repo)+".refs", fmt.Sprintf("%x", sha256.Sum256([]byte(ref))))
	out, err := g.remote(ctx, "", ResolveArgs(repo, ref)...)
	if err != nil {
		remedy := "check the address and the network, or pass a local directory as the source"
		if last, err := os.ReadFile(memory); err == nil {
			remedy = fmt.Sprintf("it last pointed to %s; give that commit as the ref to build from the cache", last)
		}
		return "", fmt.Errorf("could not look up %s in %s: %w\n%s%s", ref, repo, err, remedy, pullRequestHint(ref))
	}
	commit := pickCommit(out, ref)
	switch {
	case commit != "":
		return commit, files.Write(memory, []byte(commit))
	case shortCommit.MatchString(ref) && IsLocal(repo):
		return expandCommit(ctx, repo, ref)
	case shortCommit.MatchString(ref):
		return "", fmt.Errorf("%s has no tag or branch %s; if that is a commit, give all 40 digits, as a server needs them", repo, ref)
	}
	return "", fmt.Errorf("%s has no tag, branch or pull request %s; `git ls-remote %s` lists those that it has%s",
		repo, ref, repo, pullRequestHint(ref))
}

// expandCommit completes a short hash in a repository on this machine.
func expandCommit(ctx context.Context, repo, short string) (string, error) {
	dir := repo
	if address, err := url.Parse(repo); err == nil && address.Scheme == "file" {
		dir = address.Path
	}
	// With the user's settings, which say whether a repository of another owner is safe.
	commit, err := proc.Command{
		Args: []string{"git", "-C", dir, "rev-parse", "--verify", short + "^{commit}"},
		Env:  slices.DeleteFunc(os.Environ(), repositoryVariable.MatchString),
	}.Output(ctx)
	if err != nil {
		return "", fmt.Errorf("%s has no tag or branch %s, and not one commit that starts so: check it, or give more digits\n%w",
			repo, short, err)
	}
	return commit, nil
}

// Peel returns the commit that a fetched object stands for. That is another ID if the object is an annotated tag.
func (g Git) Peel(ctx context.Context, repo, object string) (string, error) {
	return local(ctx, nil, "--git-dir", g.bare(repo), "rev-parse", "--verify", object+"^{commit}")
}

// pickCommit chooses from ls-remote's answer in git's own order, and takes an annotated tag's commit.
func pickCommit(listing, ref string) string {
	commits := map[string]string{}
	for line := range strings.Lines(listing) {
		if commit, name, ok := strings.Cut(strings.TrimSpace(line), "\t"); ok {
			commits[name] = commit
		}
	}
	for _, prefix := range []string{"", "refs/", "refs/tags/", "refs/heads/"} {
		for _, suffix := range []string{"^{}", ""} {
			if commit := commits[prefix+ref+suffix]; commit != "" {
				return commit
			}
		}
	}
	return ""
}

// Checkout writes a commit's files to dst, with no .git, and with those submodules whose path wanted accepts.
// It returns the submodules that it took, nested ones included.
func (g Git) Checkout(ctx context.Context, repo, commit, dst string, wanted func(path string) bool) ([]Origin, error) {
	if err := cache.Locked(ctx, g.bare(repo), g.Log, func() error { return g.fetch(ctx, repo, commit) }); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dst, 0o755); err != nil {
		return nil, err
	}
	index := dst + ".index"
	env := []string{"GIT_INDEX_FILE=" + index}
	if g.Sparse != nil {
		return nil, errors.Join(g.checkoutSparse(ctx, repo, commit, dst, env), os.RemoveAll(index))
	}
	_, err := local(ctx, env, g.CheckoutArgs(repo, commit, dst)...)
	if err := errors.Join(err, os.RemoveAll(index)); err != nil {
		return nil, err
	}
	return g.submodules(ctx, repo, commit, dst, wanted)
}

func (g Git) bare(repo string) string {
	sum := sha256.Sum256([]byte(strings.Join(append([]string{repo}, g.Sparse...), "\x00")))
	return filepath.Join(g.Cache, fmt.Sprintf("%x.git", sum[:8]))
}

// fetched names the ref that marks a commit as whole in the cache: git writes it after the last object.
func fetched(commit string) string { return "refs/kiln/" + commit }

func (g Git) fetch(ctx context.Context, repo, commit string) error {
	bare := g.bare(repo)
	if _, err := local(ctx, nil, "--git-dir", bare, "rev-parse", "--verify", fetched(commit)); err == nil {
		return nil
	}
	if err := clearLeftovers(bare); err != nil {
		return err
	}
	if _, err := local(ctx, nil, "init", "--quiet", "--bare", "--template=", bare); err != nil {
		return err
	}
	g.Log.Printf("fetching %s from %s", commit, repo)
	var err error
	if g.Sparse != nil {
		err = g.fetchSparse(ctx, repo, commit)
	} else {
		_, err = g.remote(ctx, "", g.FetchArgs(repo, commit)...)
	}
	if err != nil {
		return fmt.Errorf("could not fetch %s from %s: %w\ncheck that this repository has the commit and can be reached", commit, repo, err)
	}
	return nil
}

// clearLeftovers removes the locks and unfinished packs of a git that was killed. The caller holds the repository.
func clearLeftovers(bare string) error {
	names, err := files.List(os.DirFS(bare))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, name := range names {
		if strings.HasSuffix(name, ".lock") || strings.HasPrefix(filepath.Base(name), "tmp_") {
			err = errors.Join(err, os.Remove(filepath.Join(bare, name)))
		}
	}
	return err
}
