package pipelines

import (
	"context"
	"fmt"
	"path"
	"strconv"

	"dagger.io/dagger"

	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/project"
	"dagger/kiln/internal/spec"
)

// Update returns a directory that has only the project's new lock, at the lock's path in the project.
func (p Pipeline) Update(ctx context.Context, dir *dagger.Directory, file string, engines []string, missing bool) (
	*dagger.Directory, error,
) {
	read, err := readProject(ctx, dir, spec.Build{ProjectFile: file})
	if err != nil {
		return nil, err
	}
	for _, need := range read.Needs() {
		if source.IsLocal(need.Checkout.Repo) {
			return nil, fmt.Errorf("%s: %s", need.Repo, noLocalRepository)
		}
	}
	const projectDir = "/project"
	args := []string{program, "update", "--file=" + read.Path, "--missing=" + strconv.FormatBool(missing), "--"}
	container, err := p.provide(plan.Needs{Git: true, Repositories: true, Uncached: true}, 0, p.GitCredentials).
		WithMountedDirectory(projectDir, dir).WithWorkdir(projectDir).
		WithExec(append(args, engines...)).Sync(ctx)
	if err != nil {
		return nil, explain(err)
	}
	lock := project.LockPath(read.Path)
	return p.Client.Directory().WithFile(lock, container.File(path.Join(projectDir, lock))), nil
}

// lock returns a lock that covers the project. The directory has that lock if it is not the project's own.
func (p Pipeline) lock(ctx context.Context, dir *dagger.Directory, read *project.Project, isRequired bool) (
	*project.Lock, *dagger.Directory, error,
) {
	name := project.LockPath(read.Path)
	lock, err := readLock(ctx, dir, name)
	if err != nil {
		return nil, nil, err
	}
	outdated := read.CheckLock(lock)
	if outdated == nil {
		plan.PrintNotices(lock.VersionNote(name))
		return lock, p.Client.Directory(), nil
	}
	if isRequired {
		return nil, nil, outdated
	}
	updated, err := p.Update(ctx, dir, read.Path, nil, true)
	if err != nil {
		return nil, nil, err
	}
	plan.PrintNotices("a function cannot write to the project, so the new " + path.Base(name) + " is in the output: " +
		"move it beside the project file to stay on these commits")
	lock, err = readLock(ctx, updated, name)
	return lock, p.Client.Directory().WithFile(path.Base(name), updated.File(name)), err
}

// readLock returns nil if there is no lock.
func readLock(ctx context.Context, dir *dagger.Directory, name string) (*project.Lock, error) {
	text, err := readSmall(ctx, dir, name)
	if err != nil || text == nil {
		return nil, err
	}
	return project.ReadLock(name, text)
}
