package cmakebuild

import (
	"context"
	"errors"
	"slices"

	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/step/workspace"
	"dagger/kiln/internal/sys/proc"
)

// Projects has ggml and then the engines on it, for a step that needs all their compiles and none of their libraries.
type Projects []*Compile

// Needs returns the inputs that the projects need besides each other, and the locks.
func (p Projects) Needs() (inputs, locks []string) {
	for _, project := range p {
		isGGML := func(dir string) bool { return dir == project.ggmlPart() }
		inputs = append(inputs, slices.DeleteFunc(project.Needs().Inputs, isGGML)...)
	}
	return inputs, p[0].Needs().Locks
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

// ConfigureCommands is Configured for a dry run.
func (p Projects) ConfigureCommands(ctx context.Context, dry *plan.DryRun) ([]proc.Command, error) {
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

// Configured configures the engines on a placeholder for ggml, and calls use before it removes the build directories.
func (p Projects) Configured(ctx context.Context, env plan.Env, use func([]*workspace.Project) error) (err error) {
	all, err := p.locate(ctx, env)
	if err != nil {
		return err
	}
	defer func() {
		for _, b := range all {
			err = errors.Join(err, b.Close(nil))
		}
	}()
	// A universal build has a ggml for each half.
	ggmls := slices.DeleteFunc(slices.Clone(all), func(b *compilation) bool { return !b.recipe.IsGGML() })
	engines := slices.DeleteFunc(slices.Clone(all), func(b *compilation) bool { return b.recipe.IsGGML() })
	if err := configureAll(ctx, ggmls); err != nil {
		return err
	}
	for _, ggml := range ggmls {
		if err := ggml.selection.StagePlaceholder(ggml.build.Source, ggml.part(), ggml.abi()); err != nil {
			return err
		}
	}
	if err := configureAll(ctx, engines); err != nil {
		return err
	}
	return use(describe(all))
}

func configureAll(ctx context.Context, all []*compilation) error {
	return workspace.Each(ctx, describe(all), " configure", func(ctx context.Context, i int, log *proc.Log) error {
		return all[i].configure(ctx, log)
	})
}

func describe(all []*compilation) []*workspace.Project {
	var projects []*workspace.Project
	for _, b := range all {
		projects = append(projects, &workspace.Project{
			Workspace: b.Workspace, Name: b.Name(), Build: b.build, Compiles: b.jobs,
			Start: b.start, GPULanguage: b.gpuLanguage(),
		})
	}
	return projects
}
