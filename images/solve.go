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

	"dagger/kiln/internal/proc"
)

// ErrNoSolution says that the channel answered, and has no packages that meet the Specs.
var ErrNoSolution = errors.New(Channel + " has no solution")

// solution is what kiln reads of micromamba's answer.
type solution struct {
	Actions  struct{ Link []solvedPackage }
	Problems []string                   `json:"solver_problems"`
	Log      []struct{ Message string } `json:"log_history"`
}

type solvedPackage struct {
	Package
	FileName string `json:"fn"`
}

// Solve asks micromamba, in the environment env, for the newest packages that meet the Specs.
func (t Toolchain) Solve(ctx context.Context, env []string) (Lock, error) {
	lock := Lock{Format: LockFormat, Name: t.Name, Channel: Channel, Platform: cmp.Or(t.Platform, "linux-64")}
	out, runErr := proc.Command{
		Args: append([]string{
			"micromamba", "create", "--yes", "--dry-run", "--json", "--name", "kiln-solve",
			"--platform", lock.Platform, "--override-channels", "--channel", lock.Channel,
		}, t.Specs...),
		// Solve for the oldest machine that kiln supports, whichever machine solves.
		Env: append(slices.Clip(env), "CONDA_OVERRIDE_GLIBC=2.28", "CONDA_OVERRIDE_OSX=11.0", "CONDA_OVERRIDE_ARCHSPEC=x86_64", "CONDA_OVERRIDE_CUDA="),
	}.Stream(ctx, io.Discard)
	// Some releases of micromamba print their messages before the JSON, and others within it.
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
	for _, one := range solved.Actions.Link {
		one.Extension = strings.TrimPrefix(one.FileName, one.File())
		lock.Packages = append(lock.Packages, one.Package)
	}
	lock.Packages = slices.DeleteFunc(lock.Packages, func(p Package) bool {
		return t.Bare && !slices.ContainsFunc(t.Specs, func(spec string) bool { return strings.HasPrefix(spec+"=", p.Name+"=") })
	})
	slices.SortFunc(lock.Packages, func(a, b Package) int { return cmp.Compare(a.Name, b.Name) })
	return lock, nil
}
