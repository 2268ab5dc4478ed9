package run

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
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
func lockFor(ctx context.Context, front FrontEnd, p *project.Project, run spec.Run) (*project.Lock, error) {
	lock, err := readLock(ctx, front, p)
	if err != nil {
		return nil, err
	}
	outdated := p.CheckLock(lock)
	switch {
	case outdated == nil:
		plan.PrintNotices(lock.VersionNote(project.LockPath(p.Path)))
		return lock, nil
	case run.Project.Locked:
		return nil, outdated
	case run.DryRun:
		return lock, nil
	}
	return front.CompleteLock(ctx, p, lock)
}

// Update runs a call of UpdateCommand on this machine.
func Update(ctx context.Context, front FrontEnd, run spec.Run, env plan.Env) error {
	p, err := ReadProject(ctx, front, run)
	if err != nil {
		return err
	}
	engines := spec.Items(strings.ToLower(strings.Join(run.Project.Engines, ",")))
	if err := checkEngines(p, engines); err != nil {
		return err
	}
	movesAll := len(engines) == 0 && !run.Project.Missing
	old, err := readLock(ctx, front, p)
	// If every ref moves, a damaged lock has nothing to lose.
	if err != nil && (!movesAll || errors.Is(err, project.ErrLaterLock)) {
		return err
	}
	moves := func(ref project.Ref) bool { return movesAll || slices.Contains(engines, ref.Engine) }
	_, err = WriteLock(ctx, env, p, old, moves)
	return err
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

// WriteLock writes the project's lock on this machine. If any look-up fails, the file stays as it was.
func WriteLock(ctx context.Context, env plan.Env, p *project.Project, old *project.Lock, moves func(project.Ref) bool) (
	*project.Lock, error,
) {
	origin := func(need project.Need) (source.Origin, error) { return lookUp(ctx, env, need) }
	lock, changes, err := p.Update(old, moves, origin)
	if err != nil {
		return nil, err
	}
	text, err := lock.Encode()
	if err != nil {
		return nil, err
	}
	path := project.LockPath(p.Path)
	write := func(prepared string) error { return files.Write(prepared, text) }
	if err := files.Swap(path, write); err != nil {
		return nil, err
	}
	if changes == nil {
		changes = []string{"no commit has moved"}
	}
	fmt.Fprintf(os.Stderr, "wrote    %s\n  %s\n", path, strings.Join(changes, "\n  "))
	return lock, nil
}

func lookUp(ctx context.Context, env plan.Env, need project.Need) (source.Origin, error) {
	if _, err := proc.Find("git"); err != nil {
		return source.Origin{}, err
	}
	release, err := env.Cache.Use()
	if err != nil {
		return source.Origin{}, err
	}
	env.Credentials = slices.Concat(need.Credentials, env.Credentials)
	pin := checkout.Pin{Engine: need.Engine, Repo: need.Checkout.Repo, Ref: need.Checkout.Ref}
	origin, err := pin.LookUp(ctx, env, proc.NewLog(os.Stderr, pin.Name()))
	return origin, errors.Join(err, release())
}
