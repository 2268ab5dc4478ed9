package jobs

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// MaxShards is also the most jobs that a matrix of GitHub Actions can have.
const MaxShards = 256

// Shard is one of Count shares of a build's compiles. Index starts at 1.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

var shardPattern = regexp.MustCompile(`^\s*(\d{1,9})\s*/\s*(\d{1,9})\s*$`)

// ParseShard reads I/N.
func ParseShard(text string) (Shard, error) {
	match := shardPattern.FindStringSubmatch(text)
	if match == nil {
		return Shard{}, fmt.Errorf("invalid shard %.64q: give its number and the number of shards, as in 3/8", text)
	}
	var s Shard
	s.Index, _ = strconv.Atoi(match[1]) // nine digits always fit
	s.Count, _ = strconv.Atoi(match[2])
	switch {
	case s.Count < 1 || s.Count > MaxShards:
		return Shard{}, fmt.Errorf("a build has from 1 to %d shards, and not %d", MaxShards, s.Count)
	case s.Index < 1 || s.Index > s.Count:
		return Shard{}, fmt.Errorf("there is no shard %s: number the shards from 1/%d to %[2]d/%[2]d", s, s.Count)
	}
	return s, nil
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// Take returns the shard's share of each project's jobs. Each job, from the longest down, goes to the shard that has
// the least work so far. The order of the jobs within a project does not matter.
func (s Shard) Take(projects [][]Job) [][]Job {
	type entry struct {
		project int
		job     Job
	}
	var all []entry
	for project, list := range projects {
		for _, job := range list {
			all = append(all, entry{project, job})
		}
	}
	slices.SortFunc(all, func(a, b entry) int {
		return cmp.Or(longestFirst(a.job, b.job), cmp.Compare(a.project, b.project))
	})
	loads := make([]time.Duration, s.Count)
	shares := make([][]Job, len(projects))
	for _, next := range all {
		lightest := slices.Index(loads, slices.Min(loads))
		loads[lightest] += next.job.Time
		if lightest == s.Index-1 {
			shares[next.project] = append(shares[next.project], next.job)
		}
	}
	return shares
}

func longestFirst(a, b Job) int {
	return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Object, b.Object))
}
