package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/output/outdir"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/run"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
	"dagger/kiln/internal/sys/progress"
	"dagger/kiln/internal/sys/timing"
)

// runner runs the steps of one build on this machine.
type runner struct {
	job     run.Job
	env     plan.Env
	output  outdir.Dir
	sources userSources
	start   time.Time
	// toolchains is set by withSources.
	toolchains *prefetch
	// timings is the report for --timings, which finish sets.
	timings string
}

// newRunner reports the problems of the cache and its settings.
func newRunner(job run.Job, problems *spec.Problems) *runner {
	env, err := machineEnv()
	problems.Add("cache", err)
	env.Ccache, err = ccacheEnv(job.Run.Ccache)
	problems.AddLines(err)
	env.Jobs, env.KeepWork = job.Jobs(), job.Run.KeepWork
	env.Credentials = slices.Concat(job.Build.Credentials, env.Credentials)
	return &runner{job: job, env: env, output: outdir.Dir{Path: job.Run.Output, Force: job.Run.Force}}
}

func (r *runner) printCommands(ctx context.Context) error {
	lines, err := r.job.Steps().DryRun(ctx, r.env)
	if err != nil {
		return err
	}
	fmt.Println(strings.Join(lines, "\n"))
	return nil
}

// buildUnlessUpToDate writes the output, unless the output is already what the build would give.
func (r *runner) buildUnlessUpToDate(ctx context.Context) (wasUpToDate bool, err error) {
	err = r.withSources(ctx, func(remaining plan.Graph) error {
		receipt, err := newReceipt(r.job.Command, r.job.Build, r.env)
		if err != nil {
			return err
		}
		if !r.env.KeepWork && receipt.covers(r.output.Path) {
			r.toolchains.stop()
			wasUpToDate = true
			fmt.Fprintf(os.Stderr, "%s is up to date\n", r.output.Path)
			return nil
		}
		tree, err := r.finish(ctx, remaining)
		if err != nil {
			return err
		}
		if err := r.write(tree); err != nil {
			return err
		}
		return receipt.write(tree)
	})
	return wasUpToDate, err
}

// withSources runs the early steps in a work directory. It then calls next with the remaining steps.
func (r *runner) withSources(ctx context.Context, next func(remaining plan.Graph) error) error {
	return r.inWorkDir(func() error {
		early, remaining := r.job.Steps().Split()
		r.toolchains = newPrefetch(ctx, r.env, remaining.Locks())
		defer r.toolchains.stop()
		if err := early.Walk(ctx, r.runStep); err != nil {
			return err
		}
		return next(remaining)
	})
}

// inWorkDir claims a work directory with the job's inputs for as long as next runs.
func (r *runner) inWorkDir(next func() error) (err error) {
	r.start = time.Now()
	work, release, err := r.env.Cache.Claim()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release()) }()
	r.env.Work = work
	dismiss, err := proc.Guard(r.env.Self)
	if err != nil {
		return err
	}
	defer dismiss()
	if err := r.linkInputs(); err != nil {
		return err
	}
	r.sources, err = findUserSources(r.job.Build)
	if err != nil {
		return err
	}
	r.env.Board = progress.NewBoard(os.Stderr)
	if r.env.Board != nil {
		r.env.Log = r.env.Board
	}
	r.env.Log = replacingWriter{r.env.Log, r.sources.inMessages(work)}
	if r.env.KeepWork {
		defer func() { err = errors.Join(err, r.keepWork()) }()
	}
	return next()
}

func (r *runner) runStep(ctx context.Context, s plan.Step) error {
	err := plan.Run(ctx, s, r.env)
	// The repository exists, and fetching it takes a while.
	if err == nil && s.Needs().Repositories {
		r.toolchains.start()
	}
	if failure, isCompile := errors.AsType[*cmake.Failure](err); isCompile {
		return replacedError{err, failure.First, r.sources.inMessages(r.env.Work).Replace(failure.First)}
	}
	return err
}

// linkInputs shows the user's directories and files to the steps, where Dagger would mount them.
func (r *runner) linkInputs() error {
	for _, input := range r.job.Command.Inputs(&r.job.Build.Build) {
		target, err := filepath.Abs(input.Path)
		if err != nil {
			return err
		}
		link := r.env.Path(plan.UserInput(input.Name))
		if input.IsFile {
			link = filepath.Join(link, plan.UserInputFile)
		}
		if err := files.Symlink(target, link); err != nil {
			return err
		}
	}
	return nil
}

// finish runs the remaining steps and prints the summary. It returns the directory of the finished output.
func (r *runner) finish(ctx context.Context, remaining plan.Graph) (string, error) {
	if err := r.toolchains.wait(); err != nil {
		return "", err
	}
	if err := remaining.Walk(ctx, r.runStep); err != nil {
		return "", err
	}
	err := run.PrintSummary(remaining, r.start, func(_ plan.Step, path string) (string, error) {
		text, err := os.ReadFile(r.env.Path(path))
		return string(text), err
	})
	if err != nil {
		return "", err
	}
	if r.job.Run.Timings {
		steps, err := r.env.ReadTimings()
		if err != nil {
			return "", err
		}
		r.timings = timing.Report(r.start, steps)
	}
	return r.env.Path(plan.Tree), nil
}

func (r *runner) write(tree string) error {
	if err := r.output.Replace(tree); err != nil {
		return err
	}
	r.reportWritten()
	return nil
}

// reportWritten ends the summary.
func (r *runner) reportWritten() { fmt.Fprintf(os.Stderr, "wrote    %s\n%s", r.output.Path, r.timings) }
