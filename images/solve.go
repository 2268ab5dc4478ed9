package images

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"dagger/kiln/internal/sys/proc"
)

// ErrNoSolution means that the channel was reached, but no set of its packages satisfies the Specs.
var ErrNoSolution = errors.New(Channel + " has no solution")

// solution is the part of micromamba's JSON output that kiln reads.
type solution struct {
	Actions  struct{ Link []solvedPackage }
	Problems []string                   `json:"solver_problems"`
	Log      []struct{ Message string } `json:"log_history"`
}

type solvedPackage struct {
	Package
	FileName string `json:"fn"`
}

// Solve runs micromamba with the environment env, and returns a lock of the newest packages that satisfy the Specs.
func (t Toolchain) Solve(ctx context.Context, env []string) (Lock, error) {
	lock := Lock{Format: LockFormat, Name: t.Name, Channel: Channel, Platform: cmp.Or(t.Platform, "linux-64")}
	out, runErr := proc.Command{
		Args: append([]string{
			"micromamba", "create", "--yes", "--dry-run", "--json", "--name", "kiln-solve",
			"--platform", lock.Platform, "--override-channels", "--channel", lock.Channel,
		}, t.Specs...),
		// Solve for the oldest system that kiln supports, whatever system runs the solver.
		Env: append(slices.Clip(env),
			"CONDA_OVERRIDE_GLIBC=2.28", "CONDA_OVERRIDE_OSX=11.0",
			"CONDA_OVERRIDE_ARCHSPEC=x86_64", "CONDA_OVERRIDE_CUDA="),
	}.Stream(ctx, io.Discard)
	// Some releases of micromamba print their messages before the JSON. Other releases put the messages in the JSON.
	messages, answer, _ := strings.Cut("\n"+out, "\n{")
	var solved solution
	readErr := json.NewDecoder(strings.NewReader("{" + answer)).Decode(&solved)
	for _, entry := range solved.Log {
		messages += "\n" + entry.Message
	}
	specs := strings.Join(t.Specs, ", ")
	switch {
	case ctx.Err() != nil:
		return lock, ctx.Err()
	case len(solved.Problems) > 0:
		return lock, fmt.Errorf("%w for %s:%s", ErrNoSolution, specs, messages)
	case runErr != nil:
		return lock, fmt.Errorf("could not ask %s for %s: %w%s\ncheck that the channel can be reached",
			lock.Channel, specs, runErr, messages)
	case readErr != nil:
		return lock, fmt.Errorf("reading micromamba's solution: %w", readErr)
	}
	for _, p := range solved.Actions.Link {
		if t.Bare && !t.requests(p.Name) {
			continue
		}
		p.Extension = strings.TrimPrefix(p.FileName, p.File())
		lock.Packages = append(lock.Packages, p.Package)
	}
	slices.SortFunc(lock.Packages, func(a, b Package) int { return cmp.Compare(a.Name, b.Name) })
	return lock, nil
}

// requests reports whether Specs names the package directly.
func (t Toolchain) requests(name string) bool {
	return slices.ContainsFunc(t.Specs, func(spec string) bool { return strings.HasPrefix(spec+"=", name+"=") })
}
