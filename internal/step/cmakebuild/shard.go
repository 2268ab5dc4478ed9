package cmakebuild

import (
	"context"
	"fmt"
	"strings"
	"time"

	"dagger/kiln/internal/ccache"
	"dagger/kiln/internal/jobs"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/proc"
)

// Shard compiles one share of a build's files, and writes the objects as a cache export. All projects are in one step,
// so that their files are balanced together.
type Shard struct {
	Projects Projects   `json:"projects"`
	Shard    jobs.Shard `json:"shard"`
}

// Name implements plan.Step.
func (s *Shard) Name() string { return "shard" }

// Needs implements plan.Step.
func (s *Shard) Needs() plan.Needs { return s.Projects.needs() }

// Commands implements plan.Step.
func (s *Shard) Commands(ctx context.Context, dry *plan.DryRun) (plan.Script, error) {
	commands, err := s.Projects.configureCommands(ctx, dry)
	comment := fmt.Sprintf("configure, have Ninja compile share %s of the files, and export the objects", s.Shard)
	return plan.Script{Comment: comment, Commands: commands}, err
}

// Run implements plan.Step.
func (s *Shard) Run(ctx context.Context, env plan.Env, _ *proc.Log) error {
	start := time.Now()
	return s.Projects.configured(ctx, env, func(all []*compilation) error {
		var lists [][]jobs.Job
		for _, b := range all {
			lists = append(lists, b.jobs)
		}
		shares := s.Shard.Take(lists)
		hits := make([]string, len(all))
		err := each(ctx, all, "", func(ctx context.Context, i int, b *compilation, log *proc.Log) (err error) {
			hits[i], err = b.compileShare(ctx, shares[i], log)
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

// compileShare returns the summary's line for the hits, or "" for an empty share.
func (b *compilation) compileShare(ctx context.Context, share []jobs.Job, log *proc.Log) (string, error) {
	if len(share) == 0 {
		return "", nil
	}
	var objects []string
	for _, job := range share {
		objects = append(objects, job.Object)
	}
	if err := b.Workspace.Compile(ctx, b.build, objects, b.Schedule(ctx, b.build, share), log); err != nil {
		return "", err
	}
	return b.Report(log, b.start, b.gpuLanguage()), nil
}

func count(lists [][]jobs.Job) int {
	total := 0
	for _, list := range lists {
		total += len(list)
	}
	return total
}
