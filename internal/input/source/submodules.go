package source

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// checkoutSubmodules checks out the wanted submodules of a commit into dst, and returns their origins.
func (g Git) checkoutSubmodules(
	ctx context.Context, repo, commit, dst string, wanted func(path string) bool,
) ([]Origin, error) {
	listing, err := g.runInCache(ctx, repo, "ls-tree", "-r", "-z", commit)
	if err != nil {
		return nil, err
	}
	var all []Origin
	for entry := range strings.SplitSeq(listing, "\x00") {
		gitlink, isSubmodule := strings.CutPrefix(entry, "160000 commit ")
		pinnedCommit, dir, _ := strings.Cut(gitlink, "\t")
		if !isSubmodule || !wanted(dir) {
			continue
		}
		origins, err := g.checkoutSubmodule(ctx, repo, commit, Origin{Name: dir, Commit: pinnedCommit}, dst, wanted)
		if err != nil {
			return nil, fmt.Errorf("submodule %s: %w", dir, err)
		}
		all = append(all, origins...)
	}
	return all, nil
}

// checkoutSubmodule returns the submodule's origin, followed by the origins of its nested submodules.
func (g Git) checkoutSubmodule(
	ctx context.Context, parentRepo, parentCommit string, submodule Origin, dst string, wanted func(path string) bool,
) ([]Origin, error) {
	config, err := g.runInCache(ctx, parentRepo, "config", "--blob", parentCommit+":.gitmodules", "--null", "--list")
	if err != nil {
		return nil, err
	}
	address := submoduleURL(config, submodule.Name)
	if address == "" {
		return nil, fmt.Errorf("the .gitmodules file of %s has no URL for this submodule", parentRepo)
	}
	repo, credential, err := submoduleRepo(parentRepo, address)
	if err != nil {
		return nil, err
	}
	submodule.Repo = repo
	if g.RecordedAs != "" && isRelativeURL(address) {
		submodule.RecordedAs = path.Join(g.RecordedAs, address)
	}
	g.RecordedAs = submodule.RecordedAs
	if credential != "" {
		g.Credentials = append(slices.Clone(g.Credentials), credential)
	}
	wantedNested := func(dir string) bool { return wanted(path.Join(submodule.Name, dir)) }
	nested, err := g.Checkout(ctx, repo, submodule.Commit, filepath.Join(dst, submodule.Name), wantedNested)
	if err != nil {
		return nil, err
	}
	for i := range nested {
		nested[i].Name = path.Join(submodule.Name, nested[i].Name)
	}
	return append([]Origin{submodule}, nested...), nil
}

// submoduleURL finds the URL of the submodule at dir in the output of `git config --null --list`.
func submoduleURL(config, dir string) string {
	values := map[string]string{}
	var section string
	for entry := range strings.SplitSeq(config, "\x00") {
		key, value, _ := strings.Cut(entry, "\n")
		values[key] = value
		name, isPath := strings.CutSuffix(key, ".path")
		if isPath && value == dir {
			section = name
		}
	}
	return values[section+".url"]
}

func isRelativeURL(address string) bool {
	return strings.HasPrefix(address, "./") || strings.HasPrefix(address, "../")
}

// submoduleRepo is like ParseRepo for a URL from .gitmodules, which may be relative to the parent repository's URL.
func submoduleRepo(parent, address string) (repo, credential string, err error) {
	if isRelativeURL(address) {
		address, err = joinRelativeURL(parent, address)
		if err != nil {
			return "", "", err
		}
	}
	repo, credential, err = ParseRepo(address)
	if err != nil {
		return "", "", err
	}
	if IsLocal(repo) && !IsLocal(parent) {
		return "", "", errors.New("a remote repository may not use a submodule from this machine's disk")
	}
	return repo, credential, nil
}

// joinRelativeURL also handles a parent of the form host:path, which net/url cannot parse.
func joinRelativeURL(parent, relative string) (string, error) {
	base := strings.TrimRight(parent, "/")
	separator := "/"
	relative = strings.TrimPrefix(relative, "./")
	for strings.HasPrefix(relative, "../") {
		last := strings.LastIndexAny(base, "/:")
		if last < 0 {
			return "", errors.New("the relative URL has more ../ elements than the parent's URL has directories")
		}
		separator = base[last : last+1]
		base = base[:last]
		relative = strings.TrimPrefix(relative, "../")
	}
	return base + separator + relative, nil
}
