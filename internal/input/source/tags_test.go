package source

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
)

func TestPickTagsFindsExactlyTheCommitsVersionTags(t *testing.T) {
	const commit, other, tagObject = "aaaa", "aaaab", "cccc"
	testkit.Property(t, func(t *rapid.T) {
		var listing strings.Builder
		var want []string
		for _, name := range rapid.SliceOfDistinct(rapid.StringMatching(`[bv]\d{1,2}`), rapid.ID).Draw(t, "tags") {
			target := rapid.SampledFrom([]string{commit, other}).Draw(t, "target")
			if rapid.Bool().Draw(t, "annotated") {
				listing.WriteString(tagObject + "\trefs/tags/" + name + "\n" + target + "\trefs/tags/" + name + "^{}\n")
			} else {
				listing.WriteString(target + "\trefs/tags/" + name + "\n")
			}
			if target == commit && name[0] == 'b' {
				want = append(want, name)
			}
		}
		slices.Sort(want)
		assert.Equal(t, want, pickTags(listing.String(), commit, regexp.MustCompile(`^b\d+$`)))
	})
}
