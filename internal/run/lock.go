package run

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/project"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/step/checkout"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
)

// readLock returns nil if the project has no lock.
func readLock(ctx context.Context, front FrontEnd, p *project.Project) (*project.Lock, error) {
	path := project.LockPath(p.Path)
	in, err := front.Open(ctx, path, project.MaxSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer in.Close()
	return project.ReadLock(path, in)
}

// lockFor returns the project's lock, which it first completes if need be. A dry run takes the lock as it is.
func lockFor(ctx context.Context, front FrontEnd, p *project.Project, run spec.Run) (project.Updated, error) {
	path := project.LockPath(p.Path)
	lock, err := readLock(ctx, front, p)
	isLacking := func(t project.Target) bool { return lock.Lacks(t) != nil }
	switch {
	case err != nil:
	case lock == nil && run.Project.Locked:
		err = fmt.Errorf("there is no %s: run `kiln update`, and commit the file", path)
	case (lock == nil || slices.ContainsFunc(p.Targets, isLacking)) && !run.Project.Locked && !run.DryRun:
		return front.CompleteLock(ctx, p)
	case lock != nil:
		plan.PrintNotices(lock.VersionNote(path))
	}
	return project.Updated{Lock: lock}, err
}

// checkLocked says why a lock has no commit for one of a target's refs.
func checkLocked(lock project.Updated, p *project.Project, target project.Target, run spec.Run) error {
	lacking := lock.Lacks(target)
	switch {
	case lacking == nil || run.DryRun && !run.Project.Locked:
		return nil
	case lock.Failures[lacking[0].String()] != "":
		return errors.New(lock.Failures[lacking[0].String()])
	}
	return fmt.Errorf("%s is out of date, because it lacks %s: run `kiln update --missing`, and commit the file",
		project.LockPath(p.Path), lacking[0])
}

// Update runs a call of UpdateCommand on this machine. If any look-up fails, the lock stays as it was.
func Update(ctx context.Context, front FrontEnd, run spec.Run, env plan.Env) error {
	p, err := ReadValidProject(ctx, front, run)
	if err != nil {
		return err
	}
	engines := spec.Items(strings.ToLower(strings.Join(run.Project.Engines, ",")))
	if err := checkEngines(p, engines); err != nil {
		return err
	}
	movesAll := len(engines) == 0 && !run.Project.Missing
	unlock, err := files.LockDir(ctx, filepath.Dir(p.Path))
	defer unlock()
	if err != nil {
		return err
	}
	old, err := readLock(ctx, front, p)
	// If every ref moves, a damaged lock has nothing to lose.
	if movesAll && errors.Is(err, project.ErrDamagedLock) {
		plan.PrintNotices(project.LockPath(p.Path) + " is damaged, so every ref is looked up as if it were new")
	} else if err != nil {
		return err
	}
	moves := func(ref project.Ref) bool { return movesAll || slices.Contains(engines, ref.Engine) }
	updated := p.Update(old, moves, lookUp(ctx, env))
	if len(updated.Failures) > 0 {
		return errors.New(strings.Join(slices.Sorted(maps.Values(updated.Failures)), "\n"))
	}
	return writeLock(p, updated)
}

func checkEngines(p *project.Project, engines []string) error {
	var known []string
	for _, need := range p.Needs() {
		known = append(known, need.Engine)
	}
	for _, name := range engines {
		if !slices.Contains(known, name) {
			return UsageError{fmt.Sprintf("no target takes %.64q from a repository: name one of %q, or none for all",
				name, slices.Compact(known))}
		}
	}
	return nil
}

// CompleteLock adds the missing refs to the project's lock on this machine. It leaves out a ref whose look-up fails.
func CompleteLock(ctx context.Context, front FrontEnd, p *project.Project, env plan.Env) (project.Updated, error) {
	unlock, err := files.LockDir(ctx, filepath.Dir(p.Path))
	defer unlock()
	if err != nil {
		return project.Updated{}, err
	}
	// Another build may have written the lock since the caller read it.
	old, err := readLock(ctx, front, p)
	if err != nil {
		return project.Updated{}, err
	}
	updated := p.Update(old, func(project.Ref) bool { return false }, lookUp(ctx, env))
	if ctx.Err() != nil || updated.Changes == nil && (old != nil || len(updated.Failures) > 0) {
		return updated, ctx.Err()
	}
	return updated, writeLock(p, updated)
}

func writeLock(p *project.Project, updated project.Updated) error {
	text, err := updated.Encode()
	if err != nil {
		return err
	}
	// The lock can be a link to one that several projects share.
	path, err := files.Resolve(project.LockPath(p.Path))
	if err != nil {
		return err
	}
	if err := files.Swap(path, func(prepared string) error { return files.Write(prepared, text) }); err != nil {
		return err
	}
	if updated.Changes == nil {
		updated.Changes = []string{"no commit has moved"}
	}
	fmt.Fprintf(os.Stderr, "wrote    %s\n  %s\n", project.LockPath(p.Path), strings.Join(updated.Changes, "\n  "))
	return nil
}

func lookUp(ctx context.Context, env plan.Env) func(project.Need) (source.Origin, error) {
	return func(need project.Need) (source.Origin, error) {
		if _, err := proc.Find("git"); err != nil {
			return source.Origin{}, err
		}
		release, err := env.Cache.Use()
		if err != nil {
			return source.Origin{}, err
		}
		env := env
		env.Credentials = slices.Concat(need.Credentials, env.Credentials)
		pin := checkout.Pin{Engine: need.Engine, Repo: need.Checkout.Repo, Ref: need.Checkout.Ref}
		origin, err := pin.LookUp(ctx, env, proc.NewLog(os.Stderr, pin.Name()), source.OnlyFresh)
		return origin, errors.Join(err, release())
	}
}
