package cli

import (
	"context"
	"io"
	"os"

	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/project"
	"dagger/kiln/internal/run"
	"dagger/kiln/internal/spec"
)

// local is the run.FrontEnd that builds on this machine.
type local struct{}

func (local) Host(context.Context) spec.Host { return thisMachine }

func (local) Open(_ context.Context, path string, _ int) (io.ReadCloser, error) { return os.Open(path) }

func (local) KeepsPartialResults() bool { return true }

func (local) Check(ctx context.Context, job run.Job) spec.Problems {
	var problems spec.Problems
	r := newRunner(job, &problems)
	isRebuild := job.Original != nil
	switch {
	case r.output.Path != "" && job.Build.IsPartial():
		problems.Add("-o", checkPartialOutput(r.output.Path))
	case r.output.Path != "":
		problems.Add("-o", checkOutput(r.output))
	case !job.Run.DryRun && !isRebuild:
		problems.Addf("-o", "name the directory to write, as in -o out")
	}
	if !job.Run.DryRun && !isRebuild {
		checkPrograms(ctx, job.Build, r.env, &problems)
	}
	return problems
}

func (local) Build(ctx context.Context, job run.Job) (wasUpToDate bool, err error) {
	r := newRunner(job, new(spec.Problems))
	switch {
	case job.Run.DryRun:
		return false, r.printCommands(ctx)
	case job.Build.IsPartial():
		return false, r.buildPartial(ctx)
	}
	return r.buildUnlessUpToDate(ctx)
}

func (local) RunEarly(ctx context.Context, job run.Job, step plan.Step) error {
	var problems spec.Problems
	r := newRunner(job, &problems)
	if err := problems.Err(); err != nil {
		return err
	}
	return r.inWorkDir(func() error { return plan.Run(ctx, step, r.env) })
}

func (l local) CompleteLock(ctx context.Context, p *project.Project) (project.Updated, error) {
	env, err := machineEnv()
	if err != nil {
		return project.Updated{}, err
	}
	return run.CompleteLock(ctx, l, p, env)
}
