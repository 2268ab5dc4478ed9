package workspace

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/compile/jobs"
	"dagger/kiln/internal/compile/launcher"
	"dagger/kiln/internal/sys/proc"
)

// Schedule plans a configured build's compiles on this machine.
func (w Workspace) Schedule(ctx context.Context, build cmake.Build, list []jobs.Job) jobs.Schedule {
	// A probe is as slow as a cache hit, so it pays only for a long build, or to choose nvcc's threads.
	const worthProbing = 2 * time.Minute
	schedule := jobs.NewSchedule(list, w.Machine)
	canUseThreads := slices.ContainsFunc(list, func(job jobs.Job) bool { return job.Archs() > 1 })
	if schedule.Duration() < worthProbing && !canUseThreads {
		return schedule
	}
	return w.probe(ctx, build, list, false)
}

// Probe is Schedule, but always asks ccache which objects it has. It preprocesses the GPU's sources if it must, which
// takes a small part of their compile's time. Another object that only the preprocessor would find counts as a miss.
func (w Workspace) Probe(ctx context.Context, build cmake.Build, list []jobs.Job) jobs.Schedule {
	canHit := proc.Lookup(build.Env, ccache.RemoteVariable) != "" || !ccache.Store(w.Env.Cache.Ccache()).IsEmpty()
	return w.probe(ctx, build, list, canHit)
}

// isUnityFile recognizes a file that includes the sources by their absolute paths, so that its own hash depends on the
// work directory.
func isUnityFile(object string) bool { return strings.Contains(object, "/Unity/unity_") }

func (w Workspace) probe(ctx context.Context, build cmake.Build, list []jobs.Job, preprocess bool) jobs.Schedule {
	list = slices.Clone(list)
	var group errgroup.Group
	group.SetLimit(w.Machine.Cores)
	for i := range list {
		group.Go(func() error {
			probeEnv := launcher.ProbeEnv(preprocess && (list[i].Archs() > 0 || isUnityFile(list[i].Object)))
			env := slices.Concat(build.Env, probeEnv, []string{w.launcherConfig("").Env()})
			list[i].Cached = proc.Command{Args: list[i].Command, Env: env, Dir: build.Dir}.Succeeds(ctx)
			return nil
		})
	}
	_ = group.Wait() // a miss is not an error
	return jobs.NewSchedule(list, w.Machine)
}

// Compile builds the targets, whose compiles are in the schedule.
func (w *Workspace) Compile(
	ctx context.Context, build cmake.Build, targets []string, schedule jobs.Schedule, log *proc.Log,
) error {
	if err := launcher.WriteShares(w.sharesFile(), schedule); err != nil {
		return err
	}
	// Ninja starts as many compilers as the smallest files allow, and the launcher holds back the larger files.
	smallest := w.MemoryPerJob
	var slowest []string
	for _, job := range schedule.Jobs {
		smallest = min(smallest, job.Memory)
		if !job.Cached && job.Time >= 2*time.Second {
			slowest = append(slowest, job.Object)
		}
	}
	w.Jobs = w.fit(smallest)
	defer w.startCompiling(log, func(done map[string]bool, _ int, elapsed time.Duration) forecast {
		fraction, total := schedule.Forecast(done, elapsed)
		files := len(schedule.Jobs)
		return forecast{fraction, total, fmt.Sprintf("%d of %d files", min(len(done), files), files)}
	})()
	return build.CompileInOrder(ctx, targets, slowest, w.Jobs, log)
}
