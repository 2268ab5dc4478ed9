package source

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/mod/semver"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
)

var releaseOrBuild = regexp.MustCompile(`^(v\d+\.\d+\.\d+|b\d+|master-\d+-[0-9a-f]+)$`)

// listTags lists each tag as git lists an annotated one.
func listTags(tags []string) string {
	var listing strings.Builder
	for _, tag := range tags {
		fmt.Fprintf(&listing, "%040d\t%s%s\n%040d\t%[2]s%[3]s^{}\n", 1, tagsPrefix, tag, 2)
	}
	return listing.String()
}

func TestNewestTagOfEachScheme(t *testing.T) {
	for tags, want := range map[string]string{
		"v0.9.0 v0.17.0 v0.18.0-rc1":           "v0.17.0",
		"b999 b10001 gguf-v9.0.0":              "b10001",
		"b10001 v0.1.0":                        "v0.1.0",
		"master-99-9999999 master-883-0a1b2c3": "master-883-0a1b2c3",
		"nightly old/v1.0.0":                   "",
		"":                                     "",
	} {
		assert.Equal(t, want, newestTag(listTags(strings.Fields(tags)), releaseOrBuild), tags)
	}
}

func TestNewestTagIsTheHighestVersionInAnyOrder(t *testing.T) {
	const version = `v(0|[1-9]\d?)\.(0|[1-9]\d?)\.(0|[1-9]\d{0,2})`
	testkit.Property(t, func(t *rapid.T) {
		releases := rapid.SliceOfN(rapid.StringMatching(version), 1, 12).Draw(t, "releases")
		others := rapid.SliceOf(rapid.StringMatching(`b\d{1,5}|gguf-`+version+`|`+version+`-rc\d`)).Draw(t, "others")
		semver.Sort(releases)
		want := releases[len(releases)-1]
		tags := rapid.Permutation(append(releases, others...)).Draw(t, "order")
		assert.Equal(t, want, newestTag(listTags(tags), releaseOrBuild))
	})
}
