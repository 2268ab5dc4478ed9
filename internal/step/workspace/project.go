package workspace

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/compile/jobs"
	"dagger/kiln/internal/sys/proc"
)

// Project is a build that is configured and not yet compiled.
type Project struct {
	Workspace
	// Name is the project's label in the log.
	Name  string
	Build cmake.Build
	// Compiles lists every file that the build compiles.
	Compiles []jobs.Job
	// Generators has the targets that write headers which most files include. ccache finds no object without them.
	Generators []string
	// Start and GPULanguage are for Report.
	Start       time.Time
	GPULanguage string
}

// Each does some work for all projects at once. A project's label in the log is its name and the suffix.
func Each(
	ctx context.Context, all []*Project, suffix string, work func(ctx context.Context, index int, log *proc.Log) error,
) error {
	group, ctx := errgroup.WithContext(ctx)
	for i, p := range all {
		group.Go(func() error {
			return p.Env.Do(p.Name+suffix, func(log *proc.Log) error { return p.Explain(work(ctx, i, log)) })
		})
	}
	return group.Wait()
}
