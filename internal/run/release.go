package run

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"dagger/kiln/internal/output/manifest"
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

// checkBuilt refuses an output of --built that is from other options, patches or commits than the target's.
func checkBuilt(ctx context.Context, front FrontEnd, target project.Target, dir string, lock *project.Lock) error {
	m, err := ReadManifest(ctx, front, filepath.Join(dir, manifest.Path))
	if err != nil {
		return err
	}
	if target.Command.Wheels {
		return nil // nothing is made of it
	}
	planned := target.PlannedManifest()
	if planned.Request.GPUArchs == nil {
		planned.Request.GPUArchs = m.Request.GPUArchs // the compiler chose them
	}
	if !manifest.SameRequest(planned.Request, m.Request) || planned.Toolchain.Name != m.Toolchain.Name {
		return fmt.Errorf("%s was built with other options than the target has now: build it again", dir)
	}
	for _, commit := range lock.Commits(target) {
		if !slices.ContainsFunc(m.Sources, func(source manifest.Source) bool { return source.Commit == commit }) {
			return fmt.Errorf("%s is not from the lock's commit %.12s: build it again", dir, commit)
		}
	}
	return checkBuiltSources(front, target.Planned(), dir, m.Sources)
}

func checkBuiltSources(front FrontEnd, r spec.Resolved, dir string, sources []manifest.Source) error {
	for _, checkout := range r.Checkouts {
		i := slices.IndexFunc(sources, func(source manifest.Source) bool { return source.Name == checkout.Title })
		if i < 0 || (sources[i].Repo == "") != (checkout.Repo == "") {
			return fmt.Errorf("%s is from another source of %s than the target has now: build it again",
				dir, checkout.Title)
		}
		if checkout.Repo == "" {
			plan.PrintNotices(dir + " is taken as it is: its source directory is not compared with today's")
		}
		differ, err := front.PatchesDiffer(r.Source(checkout.Engine).Patches, sources[i].Patches)
		if err != nil {
			return err
		}
		if differ {
			return fmt.Errorf("%s was built with other patches than the target has now: build it again", dir)
		}
	}
	return nil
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
