// Package run has what both front ends do: a build, a project, a reproduction, a new project and the summary. The
// command line and the Dagger module each implement FrontEnd, and share everything above it.
package run

import (
	"cmp"
	"context"
	"io"
	"strings"

	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/project"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/step"
)

// FrontEnd has the user's files, and runs the steps.
type FrontEnd interface {
	// Host shows the user's files to a resolver.
	Host(ctx context.Context) spec.Host
	// Open opens one of the user's files, of which the caller reads about limit bytes at most. The error for a missing
	// file is fs.ErrNotExist.
	Open(ctx context.Context, path string, limit int) (io.ReadCloser, error)

	// Check returns the reasons why this front end cannot run a job. It runs nothing that a job's Original names.
	Check(ctx context.Context, job Job) spec.Problems
	// Build runs a job that has no problems.
	Build(ctx context.Context, job Job) (wasUpToDate bool, err error)
	// Release runs calls of PackageCommand, whose packages replace those in dir.
	Release(ctx context.Context, dir string, calls []spec.Run) error
	// RunEarly runs one early step on a job's inputs, in place of the job's own steps.
	RunEarly(ctx context.Context, job Job, step plan.Step) error
	// ReadOriginal returns the manifest to reproduce, and a line for each file in which the user's output differs from
	// it.
	ReadOriginal(ctx context.Context, run spec.Run) (m manifest.Manifest, altered []string, err error)
	// Rebuild runs a job that has an Original, and returns the new manifest.
	Rebuild(ctx context.Context, job Job) (manifest.Manifest, error)
	// KeepsPartialResults reports whether the user gets the targets that were built when another target fails.
	KeepsPartialResults() bool

	// CompleteLock looks up the refs that the project's lock lacks, and gives the new lock to the user.
	CompleteLock(ctx context.Context, p *project.Project) (project.Updated, error)
	// Confirm shows what a manifest would run, and returns an error that wraps refusal unless the user agrees.
	Confirm(ctx context.Context, disclosure string, refusal error) error
	// ReproduceWith returns the shell command that makes the same call of reproduce with another release of kiln.
	ReproduceWith(tag string, call spec.Call) string
}

// Job is one build, resolved.
type Job struct {
	Command engine.Command
	Build   spec.Resolved
	Run     spec.Run
	// Target is the build's name in a project, or empty.
	Target string
	// Original is the manifest that the build reproduces, or nil.
	Original *manifest.Manifest
}

// Steps plans the job.
func (j Job) Steps() plan.Graph { return step.Plan(j.Command, j.Build) }

// Jobs is the number of compilers to run at once, or 0 for as many as fit.
func (j Job) Jobs() int { return cmp.Or(j.Run.Jobs, j.Build.DefaultJobs) }

// Resolve returns the job that a call asks of a command, and the problems that it has on any front end.
func Resolve(command engine.Command, call spec.Call, host spec.Host) (Job, spec.Problems) {
	r, problems := registry.Resolve(command, call.Build, host, nil)
	return Job{Command: command, Build: r, Run: call.Run}, append(problems, call.Run.Check()...)
}

// Build runs a job, unless it has problems. found has those that Resolve and the caller have found.
func Build(ctx context.Context, front FrontEnd, job Job, found spec.Problems) error {
	if err := append(found, front.Check(ctx, job)...).Err(); err != nil {
		return err
	}
	_, err := build(ctx, front, job)
	return err
}

func build(ctx context.Context, front FrontEnd, job Job) (wasUpToDate bool, err error) {
	plan.PrintNotices(job.Build.Notices...)
	return front.Build(ctx, job)
}

// UsageError is spec.Problems for a command that builds nothing.
type UsageError []string

func (e UsageError) Error() string { return strings.Join(e, "\n  ") }
