package partial

import (
	"context"
	"fmt"
	"strings"
	"time"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/compile/jobs"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/step/workspace"
	"dagger/kiln/internal/sys/proc"
)

// Shard compiles one share of a build's files, and writes the objects as a cache export. All projects are in one step,
// so that their files are balanced together.
type Shard struct {
	Builds Builds     `json:"builds"`
	Shard  jobs.Shard `json:"shard"`
}

// Name implements plan.Step.
func (s *Shard) Name() string { return "shard" }

// Needs implements plan.Step.
func (s *Shard) Needs() plan.Needs { return s.Builds.needs() }

// Commands implements plan.Step.
func (s *Shard) Commands(ctx context.Context, dry *plan.DryRun) (plan.Script, error) {
	commands, err := s.Builds.get().ConfigureCommands(ctx, dry)
	comment := fmt.Sprintf("configure, have Ninja compile share %s of the files, and export the objects", s.Shard)
	return plan.Script{Comment: comment, Commands: commands}, err
}

// Run implements plan.Step.
func (s *Shard) Run(ctx context.Context, env plan.Env, _ *proc.Log) error {
	start := time.Now()
	return s.Builds.get().Configured(ctx, env, func(all []*workspace.Project) error {
		var lists [][]jobs.Job
		for _, p := range all {
			lists = append(lists, p.Compiles)
		}
		shares := s.take(lists)
		hits := make([]string, len(all))
		err := workspace.Each(ctx, all, "", func(ctx context.Context, i int, log *proc.Log) (err error) {
			hits[i], err = compileShare(ctx, all[i], shares[i], log)
			return err
		})
		if err != nil {
			return err
		}
		// ccache marks an entry as used when it writes the entry, and on each hit.
		used := ccache.Limits{Since: start}
		entries, err := ccache.Store(env.Cache.Ccache()).Export(ctx, env.Path(plan.Tree), used)
		if err != nil {
			return err
		}
		return env.WriteNote(s.Name(), fmt.Sprintf("built    shard %s: %d of %d files\nexport   %s\n%s",
			s.Shard, count(shares), count(lists), ccache.Describe(entries), strings.Join(hits, "")))
	})
}

// take returns the shard's share of each list. The wheels of several Pythons have most objects in common, so each
// list is split by itself, which gives the same file to the same shard.
func (s *Shard) take(lists [][]jobs.Job) [][]jobs.Job {
	if len(s.Builds.Wheels) == 0 {
		return s.Shard.Take(lists)
	}
	var shares [][]jobs.Job
	for _, list := range lists {
		shares = append(shares, s.Shard.Take([][]jobs.Job{list})...)
	}
	return shares
}

// compileShare returns the summary's line for the hits, or "" for an empty share.
func compileShare(ctx context.Context, p *workspace.Project, share []jobs.Job, log *proc.Log) (string, error) {
	if len(share) == 0 {
		return "", nil
	}
	var objects []string
	for _, job := range share {
		objects = append(objects, job.Object)
	}
	if err := p.Compile(ctx, p.Build, objects, p.Schedule(ctx, p.Build, share), log); err != nil {
		return "", err
	}
	return p.Report(log, p.Start, p.GPULanguage), nil
}

func count(lists [][]jobs.Job) int {
	total := 0
	for _, list := range lists {
		total += len(list)
	}
	return total
}
