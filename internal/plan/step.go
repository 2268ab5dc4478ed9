// Package plan defines the steps of a build, and the graph that they form. The command line runs the steps in one work
// directory. Dagger runs each step in its own container, with only the step's inputs mounted. Both runners and the dry
// run know a step only through the Step interface.
package plan

import (
	"context"
	"fmt"
	"strings"

	"dagger/kiln/internal/sys/proc"
)

// Step is one unit of a build. A step's JSON and its inputs are its key in Dagger's cache, so they hold everything that
// changes its outputs, and nothing else.
type Step interface {
	// Name labels the step's lines of the log. It is unique in a graph.
	Name() string
	Needs() Needs
	Run(ctx context.Context, env Env, log *proc.Log) error
	// Commands returns what Run would do. It writes nothing and uses no network.
	Commands(ctx context.Context, dry *DryRun) (Script, error)
}

// Needs is what a runner must provide for a step.
type Needs struct {
	// Inputs and Outputs are directories of the work directory. A step runs after the steps that write its inputs.
	Inputs, Outputs []string
	// Early says that the step gets or checks a source. All early steps run first, so that a bad source fails at once.
	Early bool

	// Locks lists the toolchain locks to install, as toolchain.Spec.Ref spells them. The most widely shared lock is
	// first.
	Locks []string
	// Git says that the step runs git.
	Git bool
	// Repositories says that the step reads repositories, and so needs git's cache and the credentials.
	Repositories bool
	// Index says that the step reads package indexes, and so needs pip's cache and the credentials.
	Index bool
	// Compilers says that the step runs compilers, and so needs ccache and the job count.
	Compilers bool

	// Uncached says that the same step with the same inputs can give other outputs.
	Uncached bool
	// Note says that the step writes lines for the summary, with Env.WriteNote.
	Note bool
}

// Run runs one step, and names the step in its error.
func Run(ctx context.Context, step Step, env Env) error {
	return env.Do(step.Name(), func(log *proc.Log) error { return step.Run(ctx, env, log) })
}

// Error is the failure of a step.
type Error struct {
	Step string
	Err  error
}

func (e *Error) Error() string {
	return fmt.Sprintf("step %s failed\n  %s", e.Step, strings.ReplaceAll(e.Err.Error(), "\n", "\n  "))
}

func (e *Error) Unwrap() error { return e.Err }
