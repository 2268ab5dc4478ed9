package source

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// LatestRelease is the ref that stands for a repository's newest release.
const LatestRelease = "latest-release"

// NewestTag returns the tag with the highest version among those that match the pattern, with git's prefix.
func (g Git) NewestTag(ctx context.Context, repo string, pattern *regexp.Regexp) (string, error) {
	listing, err := g.runRemote(ctx, "", TagsArgs(repo)...)
	if err != nil {
		return "", fmt.Errorf("could not list the tags of %s: %w\n%s", repo, err, g.lookupRemedy(repo, LatestRelease))
	}
	tag := newestTag(listing, pattern)
	if tag == "" {
		return "", fmt.Errorf("%s has no tag of a release: give a branch or a commit in place of %s",
			repo, LatestRelease)
	}
	return tagsPrefix + tag, nil
}

var versionNumbers = regexp.MustCompile(`\d+(\.\d+)*`)

// newestTag takes a version such as v1.2.0 before any numbered build such as b9000, because a project that has both
// releases only the versions.
func newestTag(listing string, pattern *regexp.Regexp) (newest string) {
	var highest []int
	for line := range strings.Lines(listing) {
		_, tag, _ := strings.Cut(strings.TrimSpace(line), "\t"+tagsPrefix)
		if strings.HasSuffix(tag, "^{}") || !pattern.MatchString(tag) {
			continue
		}
		rank := []int{0}
		if strings.HasPrefix(tag, "v") {
			rank[0] = 1
		}
		for part := range strings.SplitSeq(versionNumbers.FindString(tag), ".") {
			number, _ := strconv.Atoi(part) // a tag without digits comes last
			rank = append(rank, number)
		}
		if slices.Compare(rank, highest) > 0 {
			newest, highest = tag, rank
		}
	}
	return newest
}
