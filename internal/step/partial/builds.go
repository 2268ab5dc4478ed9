// Package partial has the steps that configure a build and then stop short of its output: a shard and an estimate.
package partial

import (
	"context"
	"slices"

	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/step/cmakebuild"
	"dagger/kiln/internal/step/pybuild"
	"dagger/kiln/internal/step/workspace"
	"dagger/kiln/internal/sys/proc"
)

// Builds has the steps that would compile in a whole build. Exactly one of the fields is set.
type Builds struct {
	Trees  cmakebuild.Projects `json:"trees,omitempty"`
	Wheels pybuild.Builds      `json:"wheels,omitempty"`
}

// configurer is either field of Builds.
type configurer interface {
	// Needs returns the inputs and the locks, which may repeat.
	Needs() (inputs, locks []string)
	// ConfigureCommands is Configured for a dry run.
	ConfigureCommands(context.Context, *plan.DryRun) ([]proc.Command, error)
	// Configured calls use before it removes the build directories.
	Configured(ctx context.Context, env plan.Env, use func([]*workspace.Project) error) error
}

func (b Builds) get() configurer {
	if len(b.Wheels) > 0 {
		return b.Wheels
	}
	return b.Trees
}

// needs returns what the builds need, with more inputs. The step's result depends on ccache, so it is never cached.
func (b Builds) needs(more ...string) plan.Needs {
	inputs, locks := b.get().Needs()
	inputs = append(inputs, more...)
	slices.Sort(inputs)
	needs := plan.Needs{
		Inputs: slices.Compact(inputs), Outputs: []string{plan.Tree}, Compilers: true, Uncached: true, Note: true,
	}
	for _, lock := range locks {
		if !slices.Contains(needs.Locks, lock) {
			needs.Locks = append(needs.Locks, lock)
		}
	}
	return needs
}
