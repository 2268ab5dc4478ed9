package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/project"
	"dagger/kiln/internal/spec"
)

// ReadProject reads the project file that a run names.
func ReadProject(ctx context.Context, front FrontEnd, run spec.Run) (*project.Project, error) {
	path := cmp.Or(run.Project.File, spec.DefaultProjectFile)
	in, err := front.Open(ctx, path, project.MaxSize)
	if err != nil {
		return nil, UsageError{fmt.Sprintf("%v: name the project file with --file, or write one with `kiln init`", err)}
	}
	defer in.Close()
	return project.Read(path, in)
}

// ReadValidProject also refuses a project with a target that no build would take.
func ReadValidProject(ctx context.Context, front FrontEnd, run spec.Run) (*project.Project, error) {
	p, err := ReadProject(ctx, front, run)
	if err != nil {
		return nil, err
	}
	plan.PrintNotices(p.Notices...)
	return p, cmp.Or(p.Check(), checkPackages(p))
}

// Targets lists a project's targets.
func Targets(ctx context.Context, front FrontEnd, run spec.Run) (string, error) {
	p, err := ReadValidProject(ctx, front, run)
	if err != nil {
		return "", err
	}
	return p.List(), nil
}

// BuildProject runs a call of ProjectCommand. It checks every target before it builds any.
func BuildProject(ctx context.Context, front FrontEnd, call spec.Call) error {
	p, err := ReadProject(ctx, front, call.Run)
	if err != nil {
		return err
	}
	targets, err := p.Select(call.Run.Project.Targets)
	if err != nil {
		return err
	}
	plan.PrintNotices(p.Notices...)
	paths, isBuilt, err := locateOutputs(ctx, front, targets, call.Run)
	if err := cmp.Or(err, checkPackages(p)); err != nil {
		return err
	}
	jobs, all := make([]Job, len(targets)), make(results, len(targets))
	for i, target := range targets {
		all[i] = result{Target: target.Name, IsGiven: isBuilt[target.Name]}
		if !all[i].IsGiven {
			jobs[i], all[i].Err = checkTarget(ctx, front, target, call, paths)
		}
	}
	cannotGoOn := func() bool {
		failed := len(all.failures())
		return failed == len(all) || failed > 0 && !front.KeepsPartialResults()
	}
	if cannotGoOn() {
		return UsageError{all.Err().Error()}
	}
	lock, err := lockFor(ctx, front, p, call.Run)
	if err != nil {
		return err
	}
	for i, target := range targets {
		all[i].Err = cmp.Or(all[i].Err, checkLocked(lock, p, target, call.Run))
		if all[i].IsGiven && all[i].Err == nil {
			all[i].Err = checkBuilt(ctx, front, target, paths[target.Name], lock.Lock, call.Run)
		}
	}
	if cannotGoOn() {
		return all.Err()
	}
	for _, ref := range slices.Sorted(maps.Keys(lock.Failures)) {
		plan.PrintNotices("the lock still lacks " + ref + ", which could not be looked up")
	}
	for _, failure := range all.failures() {
		fmt.Fprintf(os.Stderr, "%s is left out: %v\n", failure.Target, failure.Err)
	}
	for i, target := range targets {
		if target.Tree != nil && all.hasFailed(target.Tree.Name) {
			// An earlier output of the tree may still be there.
			all[i].Err = cmp.Or(all[i].Err, errors.New("its tree "+target.Tree.Name+" was not built"))
		}
		if all[i].Err == nil && !all[i].IsGiven {
			all[i] = buildTarget(ctx, front, target, jobs[i], lock.Lock)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if call.Run.DryRun {
		return all.Err()
	}
	fmt.Fprint(os.Stderr, "\n", all.Table())
	if !p.HasRelease() || call.Build.IsPartial() {
		return all.Err()
	}
	if all.Err() != nil || len(call.Run.Project.Targets) > 0 {
		noteOldRelease(ctx, front, call.Run.Output)
		return all.Err()
	}
	return release(ctx, front, p, paths, call.Run.Output)
}

func checkTarget(ctx context.Context, front FrontEnd, target project.Target, call spec.Call, paths outputs) (
	Job, error,
) {
	if problems := target.CheckRunner(front.Host(ctx)); problems != nil {
		return Job{}, problems.Err()
	}
	if target.Tree != nil {
		target.Build.Tree = spec.Directory(paths[target.Tree.Name])
	}
	r, problems := target.Resolve(call, front.Host(ctx))
	job := Job{Command: target.Command, Build: r, Run: call.Run, Target: target.Name}
	if job.Run.Output != "" {
		job.Run.Output = filepath.Join(job.Run.Output, target.Name)
	}
	return job, slices.Concat(problems, call.Run.Check(), front.Check(ctx, job)).Err()
}

func buildTarget(ctx context.Context, front FrontEnd, target project.Target, job Job, lock *project.Lock) result {
	fmt.Fprintf(os.Stderr, "\ntarget   %s\n", target.Name)
	start := time.Now()
	done := result{Target: target.Name, Err: target.Pin(&job.Build, lock)}
	if done.Err == nil {
		done.UpToDate, done.Err = build(ctx, front, job)
	}
	done.Took = time.Since(start)
	return done
}
