package cmakebuild

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/proc"
)

// Projects has ggml and then the engines on it, for a step that needs all their compiles and none of their libraries.
type Projects []*Compile

// needs returns what the projects need besides each other, with more inputs. The step's result depends on ccache, so it
// is never cached.
func (p Projects) needs(inputs ...string) plan.Needs {
	for _, project := range p {
		isGGML := func(dir string) bool { return dir == project.ggmlPart() }
		inputs = append(inputs, slices.DeleteFunc(project.Needs().Inputs, isGGML)...)
	}
	slices.Sort(inputs)
	return plan.Needs{
		Inputs: slices.Compact(inputs), Outputs: []string{plan.Tree},
		Locks: p[0].Needs().Locks, Compilers: true, Uncached: true, Note: true,
	}
}

func (p Projects) locate(ctx context.Context, env plan.Env) ([]*compilation, error) {
	var located []*compilation
	for _, project := range p {
		b, err := project.locate(ctx, env)
		if err != nil {
			return nil, err
		}
		b.compilesOnly = true
		b.Workspace.Parallel = len(p) > 1
		located = append(located, b)
	}
	return located, nil
}

// configureCommands is configured for a dry run.
func (p Projects) configureCommands(ctx context.Context, dry *plan.DryRun) ([]proc.Command, error) {
	located, err := p.locate(ctx, dry.Env)
	if err != nil {
		return nil, err
	}
	var commands []proc.Command
	for _, b := range located {
		own, err := b.configureCommands(ctx, dry)
		if err != nil {
			return nil, err
		}
		commands = append(commands, own...)
	}
	return commands, nil
}

// configured configures the engines on a placeholder for ggml, and calls use before it removes the build directories.
func (p Projects) configured(ctx context.Context, env plan.Env, use func([]*compilation) error) (err error) {
	all, err := p.locate(ctx, env)
	if err != nil {
		return err
	}
	defer func() {
		for _, b := range all {
			err = errors.Join(err, b.Close(nil))
		}
	}()
	configure := func(ctx context.Context, _ int, b *compilation, log *proc.Log) error { return b.configure(ctx, log) }
	const suffix = " configure"
	// A universal build has a ggml for each half.
	ggmls := slices.DeleteFunc(slices.Clone(all), func(b *compilation) bool { return !b.recipe.IsGGML() })
	engines := slices.DeleteFunc(slices.Clone(all), func(b *compilation) bool { return b.recipe.IsGGML() })
	if err := each(ctx, ggmls, suffix, configure); err != nil {
		return err
	}
	for _, ggml := range ggmls {
		if err := ggml.selection.StagePlaceholder(ggml.build.Source, ggml.part(), ggml.abi()); err != nil {
			return err
		}
	}
	if err := each(ctx, engines, suffix, configure); err != nil {
		return err
	}
	return use(all)
}

// each does some work for all projects at once. A project's label in the log is its name and the suffix.
func each(
	ctx context.Context, all []*compilation, suffix string,
	work func(ctx context.Context, index int, b *compilation, log *proc.Log) error,
) error {
	group, ctx := errgroup.WithContext(ctx)
	for i, b := range all {
		group.Go(func() error {
			return b.Env.Do(b.Name()+suffix, func(log *proc.Log) error { return b.Explain(work(ctx, i, b, log)) })
		})
	}
	return group.Wait()
}
