package pybuild

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/kballard/go-shellquote"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/compile/jobs"
	"dagger/kiln/internal/compile/launcher"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/step/workspace"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
)

// Builds has one package's build for each Python, for a step that needs their compiles and none of their wheels.
type Builds []*Build

// Needs returns the inputs and the locks of all builds.
func (builds Builds) Needs() (inputs, locks []string) {
	for _, build := range builds {
		needs := build.Needs()
		inputs = append(inputs, needs.Inputs...)
		locks = append(locks, needs.Locks...)
	}
	return inputs, locks
}

// ConfigureCommands is Configured for a dry run.
func (builds Builds) ConfigureCommands(ctx context.Context, dry *plan.DryRun) ([]proc.Command, error) {
	var commands []proc.Command
	for _, build := range builds {
		b, err := build.locate(ctx, dry.Env)
		if err != nil {
			return nil, err
		}
		commands = append(commands, b.dryRunCommands()...)
	}
	return commands, nil
}

// Configured has the build backends configure, and calls use before it removes the build directories.
func (builds Builds) Configured(ctx context.Context, env plan.Env, use func([]*workspace.Project) error) (err error) {
	var builders []*builder
	var projects []*workspace.Project
	defer func() {
		for _, p := range projects {
			err = errors.Join(err, p.Close(nil))
		}
	}()
	for _, build := range builds {
		b, err := build.locate(ctx, env)
		if err != nil {
			return err
		}
		builders = append(builders, b)
		project := &workspace.Project{Workspace: b.Workspace, Name: b.Name(), GPULanguage: gpuLanguage}
		projects = append(projects, project)
	}
	err = workspace.Each(ctx, projects, " configure", func(ctx context.Context, i int, log *proc.Log) error {
		return builders[i].configureProject(ctx, projects[i], log)
	})
	if err != nil {
		return err
	}
	return use(projects)
}

func (b *builder) configureProject(ctx context.Context, project *workspace.Project, log *proc.Log) error {
	source, err := b.stage(ctx, log)
	if err != nil {
		return err
	}
	log.Phase("configuring", "")
	defer log.EndPhase()
	p := source.packages[0]
	if err := b.edit(p); err != nil {
		return err
	}
	if err := b.writeSeed(ctx, p); err != nil {
		return err
	}
	command := b.buildCommand(p, b.in("wheels"))
	dir, err := b.stopBeforeCompiling(ctx, command)
	if err != nil {
		return err
	}
	project.Start = source.start
	project.Build = cmake.Build{Ninja: b.Tools.Ninja, Source: b.in("src"), Dir: dir, Env: command.Env}
	project.Compiles, err = b.listCompiles(ctx, project.Build)
	var objects []string
	for _, job := range project.Compiles {
		objects = append(objects, job.Object)
	}
	project.Generators = cmake.GeneratorsOf(objects)
	return err
}

// listCompiles returns the compiles of a configured build, with their estimates.
func (b *builder) listCompiles(ctx context.Context, build cmake.Build) ([]jobs.Job, error) {
	lines, err := build.CommandLines(ctx, []string{"all"})
	compiles := launcher.Jobs(lines, build.Source, build.Dir)
	for i := range compiles {
		compiles[i].Estimate(b.recipe().MemoryPerJob, b.recipe().Costs)
	}
	return compiles, err
}

// stoppingCMake is a cmake that does everything but build. It takes the real cmake and a file for the build directory.
const stoppingCMake = `#!/bin/sh
if [ "$1" != --build ]; then
  exec %s "$@"
fi
cd "$2" && printf %%s "$PWD" >%s
exit 1
`

// stopBeforeCompiling runs a build backend until it starts to compile, and returns CMake's build directory. The
// backends have no common way to only configure, but all of them call `cmake --build`.
func (b *builder) stopBeforeCompiling(ctx context.Context, backend proc.Command) (string, error) {
	bin, record := b.in("stopping", "bin"), b.in("stopping", "build-directory")
	script := fmt.Sprintf(stoppingCMake, shellquote.Join(b.Tools.CMake), shellquote.Join(record))
	if err := files.Create(bin+"/cmake", strings.NewReader(script), 0o755); err != nil {
		return "", err
	}
	backend.Env = append(backend.Env, prepend(backend.Env, "PATH", bin))
	failure := cmake.RunQuietly(ctx, backend)
	dir, err := os.ReadFile(record)
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		return string(dir), err
	case failure != nil:
		return "", failure
	}
	return "", errors.New("this source does not compile with `cmake --build`, so kiln cannot list its files: " +
		"drop --shard and --estimate")
}
