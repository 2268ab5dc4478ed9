package run

import (
	"context"
	"fmt"
	"path/filepath"

	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/project"
	"dagger/kiln/internal/spec"
)

// outputs has the path of each target's output, by the target's name.
type outputs map[string]string

// locateOutputs also returns the names of the targets that --built has.
func locateOutputs(ctx context.Context, front FrontEnd, targets []project.Target, run spec.Run) (
	paths outputs, isBuilt map[string]bool, err error,
) {
	paths, isBuilt = outputs{}, map[string]bool{}
	host, built := front.Host(ctx), run.Project.Built
	for _, target := range targets {
		paths[target.Name] = filepath.Join(run.Output, target.Name)
		if built != "" && target.Tree == nil && host.Contains(built, target.Name) {
			paths[target.Name], isBuilt[target.Name] = filepath.Join(string(built), target.Name), true
		}
	}
	if built != "" && len(isBuilt) == 0 {
		err = UsageError{"--built: it has no directory named after a selected target: check its path"}
	}
	return paths, isBuilt, err
}

// checkPackages finds the mistakes in a project's packages before anything is built.
func checkPackages(p *project.Project) error {
	var problems UsageError
	for _, one := range p.Packages {
		options := PackOptions(one.Options)
		for _, problem := range options.Check() {
			problems = append(problems, fmt.Sprintf("%s: the package %s: %s", p.Path, one.Name, problem))
		}
	}
	if problems == nil {
		return nil
	}
	return problems
}

// release writes the files to upload.
func release(ctx context.Context, front FrontEnd, p *project.Project, paths outputs, output string) error {
	for _, target := range p.Targets {
		if target.Command.Wheels && target.Tree == nil {
			plan.PrintNotices(fmt.Sprintf("%s is not in %s: its files in %s are packages already, so upload them too",
				target.Name, project.ReleaseDir, paths[target.Name]))
		}
	}
	return front.Release(ctx, filepath.Join(output, project.ReleaseDir), packCalls(p, paths))
}

func noteOldRelease(ctx context.Context, front FrontEnd, output string) {
	if output != "" && front.Host(ctx).Contains(spec.Directory(output), project.ReleaseDir) {
		plan.PrintNotices(filepath.Join(output, project.ReleaseDir) +
			" is from an earlier run: only a successful `kiln build` that names no target writes it")
	}
}

// packCalls returns the calls of PackageCommand that write a project's release.
func packCalls(p *project.Project, paths outputs) (calls []spec.Run) {
	for _, one := range p.Packages {
		call := one.Options
		for _, name := range one.Targets {
			call.Trees = append(call.Trees, paths[name])
		}
		calls = append(calls, call)
	}
	// The outputs of bindings are packages already.
	var packed spec.Run
	for _, target := range p.Targets {
		if target.Tree != nil {
			packed.Trees = append(packed.Trees, paths[target.Name])
		}
	}
	if packed.Trees != nil {
		calls = append(calls, packed)
	}
	return calls
}
