package source

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"dagger/kiln/internal/sys/files"
)

const tagsPrefix = "refs/tags/"

// TagsArgs returns git's arguments for listing a repository's tags.
func TagsArgs(repo string) []string { return []string{"ls-remote", "--tags", "--", repo} }

// Freshness says whether an earlier answer of a repository may stand for one that it does not give now.
type Freshness bool

// A cached commit must build offline, but a lock must not keep an old answer for good.
const (
	OrLastAnswer Freshness = false
	OnlyFresh    Freshness = true
)

// Tags lists a commit's tags that match the pattern.
func (g Git) Tags(ctx context.Context, repo, commit string, pattern *regexp.Regexp, f Freshness) ([]string, error) {
	const patience = 15 * time.Second
	command, err := g.remoteCommand("", TagsArgs(repo)...)
	if err != nil {
		return nil, err
	}
	remembered := g.lastCommitFile(repo, "tags of "+commit)
	var listing string
	if last, err := os.ReadFile(remembered); err == nil && f == OrLastAnswer {
		soon, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		if listing, err = command.Output(soon); err != nil {
			g.Log.Printf("could not list the tags of %s, so the commit keeps the tags that it last had", repo)
			return strings.Fields(string(last)), ctx.Err()
		}
	} else if listing, err = g.retry(ctx, command); err != nil {
		return nil, fmt.Errorf("could not list the tags of %s, which give the version: %w\n"+
			"check the address and the network, or pass a local directory as the source", repo, err)
	}
	tags := pickTags(listing, commit, pattern)
	write := func(prepared string) error { return files.Write(prepared, []byte(strings.Join(tags, "\n"))) }
	return tags, files.Swap(remembered, write)
}

// versionRef matches the refs from whose names the engines take their versions.
var versionRef = regexp.MustCompile(`^(b\d+$|v\d|master-\d+-)`)

// CheckTag refuses a commit that would get the version of a tag which points elsewhere. known has tags of the commit.
func (g Git) CheckTag(ctx context.Context, repo, ref, commit string, known []string) error {
	tag := strings.TrimPrefix(ref, tagsPrefix)
	if !versionRef.MatchString(tag) || slices.Contains(known, tag) {
		return nil
	}
	listing, err := g.runRemote(ctx, "", ResolveArgs(repo, tagsPrefix+tag)...)
	if tagged := pickCommit(listing, tagsPrefix+tag); tagged != "" && tagged != commit {
		return fmt.Errorf("--commits: the tag %s is the commit %s, so %s is not that version: "+
			"drop the flag, or give that commit as the ref", tag, tagged, commit)
	}
	return err
}

// pickTags finds a commit's tags in the output of `git ls-remote`, and sorts them.
func pickTags(listing, commit string, pattern *regexp.Regexp) []string {
	var tags []string
	for line := range strings.Lines(listing) {
		name, isOfCommit := strings.CutPrefix(strings.TrimSpace(line), commit+"\t"+tagsPrefix)
		name = strings.TrimSuffix(name, "^{}")
		if isOfCommit && pattern.MatchString(name) {
			tags = append(tags, name)
		}
	}
	slices.Sort(tags)
	return tags
}
