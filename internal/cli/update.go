package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/project"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/step/checkout"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
)

type update struct {
	flags   spec.Build
	missing bool
}

func updateCommand() *cobra.Command {
	var u update
	cmd := &cobra.Command{
		Use: "update [ENGINE...]", Short: "Move a project's lock to the commits that its refs point to now",
		RunE: u.run,
		Example: `  kiln update
  kiln update whisper`,
	}
	addProjectFileFlag(cmd.Flags(), &u.flags)
	cmd.Flags().BoolVar(&u.missing, "missing", false, "Look up only the refs that the lock lacks.")
	return cmd
}

func (u *update) run(cmd *cobra.Command, args []string) error {
	p, err := readProject(u.flags)
	if err != nil {
		return err
	}
	engines := spec.Items(strings.ToLower(strings.Join(args, ",")))
	if err := checkEngines(p, engines); err != nil {
		return err
	}
	movesAll := len(engines) == 0 && !u.missing
	old, err := readLock(p)
	// If every ref moves, a damaged lock has nothing to lose.
	if err != nil && (!movesAll || errors.Is(err, project.ErrLaterLock)) {
		return err
	}
	moves := func(ref project.Ref) bool { return movesAll || slices.Contains(engines, ref.Engine) }
	_, err = updateLock(cmd.Context(), p, old, moves)
	return err
}

func checkEngines(p *project.Project, engines []string) error {
	var known []string
	for _, need := range p.Needs() {
		known = append(known, need.Engine)
	}
	for _, name := range engines {
		if !slices.Contains(known, name) {
			return misuse{fmt.Sprintf("no target takes %.64q from a repository: name one of %q, or none for all",
				name, slices.Compact(known))}
		}
	}
	return nil
}

// readLock returns nil if the project has no lock.
func readLock(p *project.Project) (*project.Lock, error) {
	path := project.LockPath(p.Path)
	in, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer in.Close()
	return project.ReadLock(path, in)
}

// updateLock writes the project's lock. If any look-up fails, the file stays as it was.
func updateLock(ctx context.Context, p *project.Project, old *project.Lock, moves func(project.Ref) bool) (
	*project.Lock, error,
) {
	origin := func(need project.Need) (source.Origin, error) { return lookUp(ctx, need) }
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
	if err := replaceFile(path, write); err != nil {
		return nil, err
	}
	if changes == nil {
		changes = []string{"no commit has moved"}
	}
	fmt.Fprintf(os.Stderr, "wrote    %s\n  %s\n", path, strings.Join(changes, "\n  "))
	return lock, nil
}

func lookUp(ctx context.Context, need project.Need) (source.Origin, error) {
	if _, err := proc.Find("git"); err != nil {
		return source.Origin{}, err
	}
	env, err := machineEnv()
	if err != nil {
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
