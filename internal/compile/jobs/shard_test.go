package jobs

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
)

func TestParseShard(t *testing.T) {
	for _, text := range []string{"3/8", " 3 / 8\r\n", "03/08"} {
		shard, err := ParseShard(text)
		require.NoError(t, err)
		assert.Equal(t, Shard{3, 8}, shard)
	}
	for text, want := range map[string]string{
		"3":                      "as in 3/8",
		"3 of 8":                 "as in 3/8",
		"-1/8":                   "as in 3/8",
		"1/99999999999999999999": "as in 3/8",
		"0/8":                    "from 1/8 to 8/8",
		"9/8":                    "from 1/8 to 8/8",
		"1/0":                    "from 1 to 256 shards",
		"1/257":                  "from 1 to 256 shards",
	} {
		_, err := ParseShard(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestParsedShardIsInRangeAndReadsBack(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.StringMatching(`[ -]?\d{1,3} ?/\d{1,3}`)).Draw(t, "text")
		shard, err := ParseShard(text)
		if err != nil {
			return
		}
		assert.True(t, 1 <= shard.Index && shard.Index <= shard.Count && shard.Count <= MaxShards)
		again, err := ParseShard(shard.String())
		require.NoError(t, err)
		assert.Equal(t, shard, again)
	})
}

func TestShardsTakeEachJobOnceAndAreBalancedWhateverTheOrder(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		times := rapid.SliceOfN(rapid.SliceOfN(rapid.IntRange(1, 30), 0, 20), 1, 4).Draw(t, "seconds")
		projects, shuffled := make([][]Job, len(times)), make([][]Job, len(times))
		var longest time.Duration
		for p := range times {
			for i, seconds := range times[p] {
				// The projects' objects have the same names.
				job := Job{Object: fmt.Sprint(i), Time: time.Duration(seconds) * time.Second}
				projects[p] = append(projects[p], job)
				longest = max(longest, job.Time)
			}
			shuffled[p] = rapid.Permutation(projects[p]).Draw(t, "order")
		}
		count := rapid.IntRange(1, 12).Draw(t, "count")
		taken, loads := make([][]Job, len(times)), make([]time.Duration, count)
		for i := range count {
			shares := Shard{i + 1, count}.Take(projects)
			assert.Equal(t, shares, Shard{i + 1, count}.Take(shuffled))
			for p, share := range shares {
				taken[p] = append(taken[p], share...)
				loads[i] += Schedule{Jobs: share}.Work()
			}
		}
		for p := range projects {
			assert.ElementsMatch(t, projects[p], taken[p])
		}
		assert.LessOrEqual(t, slices.Max(loads)-slices.Min(loads), longest)
	})
}
