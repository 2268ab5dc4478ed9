package container

import (
	"path"
	"slices"
	"strings"

	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/run"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/cache"
)

// These functions run the command of the same name in one container.

const (
	// inputDir has the user's directories under their inputs' names, which are the call's paths.
	inputDir  = "/inputs"
	outputDir = "/out"
)

// command gives c the command line for a call, and the call's directories.
func command(c *Container, command spec.Command, call spec.Call) *Container {
	if _, writes := command.Option(spec.OutputOptions[0].Name); writes {
		call.Run.Output = outputDir
	}
	for _, option := range command.Options {
		switch option.In(&call).(type) {
		case *spec.Directory, *spec.Paths:
			names, _ := option.Items(&call)
			for _, name := range names {
				c.Mounts = append(c.Mounts, Mount{path.Join(inputDir, name), Source{Input: name}})
				c.Workdir = inputDir
			}
		}
	}
	c.Args = slices.Concat([]string{Program}, strings.Fields(command.Name), command.Words(call))
	return c
}

// Tool plans a command that reads only its arguments. locks are installed first.
func (p Planner) Tool(tool spec.Command, call spec.Call, locks ...string) *Container {
	return command(&Container{From: p.toolchain(locks...)}, tool, call)
}

// CacheTool plans a command on the volumes. A volume's content is in no key, so the command is never cached. Toolchains
// are layers, which the engine prunes by itself.
func (p Planner) CacheTool(tool spec.Command, call spec.Call) *Container {
	c := &Container{From: p.toolchain(), Env: []Variable{p.uncached()}, Volumes: []Volume{volume(CacheDir.Ccache())}}
	if tool.Name == run.ShowCommand.Name || tool.Name == run.PruneCommand.Name {
		c.Volumes = append(c.Volumes,
			lockedVolume(CacheDir.Git()), volume(CacheDir.Packages()), volume(CacheDir.PythonPackages()))
		// Only volumes are mounted there, so no build has left its marker.
		c.Copies = []Mount{textFile(path.Join(string(CacheDir), cache.Marker), "")}
	}
	return command(c, tool, call)
}

// Update plans a call of run.UpdateCommand, in the project's directory.
func (p Planner) Update(call spec.Call) *Container {
	c := p.provide(plan.Needs{Git: true, Repositories: true, Uncached: true}, run.Job{})
	c = command(c, run.UpdateCommand, call)
	c.Workdir = path.Join(inputDir, spec.ProjectDir)
	return c
}

// CompleteLock plans the look-up of the refs that a project's lock lacks.
func (p Planner) CompleteLock(file string) *Container {
	var call spec.Call
	call.Run.Project.Dir = spec.ProjectDir
	c := p.Update(call)
	c.Args = []string{Program, plan.LockCommand, "--", file}
	return c
}
