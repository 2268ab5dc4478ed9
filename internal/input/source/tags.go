package source

import (
	"context"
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

// Tags lists a commit's tags that match the pattern. A cached commit must build offline, so if the remote does not
// answer soon, Tags returns its last answer for the commit.
func (g Git) Tags(ctx context.Context, repo, commit string, pattern *regexp.Regexp) ([]string, error) {
	const patience = 15 * time.Second
	command, err := g.remoteCommand("", TagsArgs(repo)...)
	if err != nil {
		return nil, err
	}
	remembered, lookup := g.lastCommitFile(repo, "tags of "+commit), ctx
	last, err := os.ReadFile(remembered)
	if err == nil {
		var cancel context.CancelFunc
		lookup, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	listing, err := command.Output(lookup)
	if err != nil {
		g.Log.Printf("could not list the tags of %s, so the commit keeps the tags that it last had", repo)
		return strings.Fields(string(last)), ctx.Err()
	}
	tags := pickTags(listing, commit, pattern)
	return tags, files.Write(remembered, []byte(strings.Join(tags, "\n")))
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
