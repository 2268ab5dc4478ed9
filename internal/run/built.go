package run

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/project"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/step"
	"dagger/kiln/internal/target/toolchain"
)

// checkBuilt refuses an output of --built that is from other options, commits or files than the target's.
func checkBuilt(ctx context.Context, front FrontEnd, target project.Target, dir string, lock *project.Lock,
	run spec.Run,
) error {
	m, err := ReadManifest(ctx, front, filepath.Join(dir, manifest.Path))
	if err != nil {
		return err
	}
	if !hasOptionsOf(target, m) {
		return fmt.Errorf("%s was built with other options than the target has now: build it again", dir)
	}
	for _, commit := range lock.Commits(target) {
		if !slices.ContainsFunc(m.Sources, func(source manifest.Source) bool { return source.Commit == commit }) {
			return fmt.Errorf("%s is not from the lock's commit %.12s: build it again", dir, commit)
		}
	}
	job := Job{Command: target.Command, Build: target.Planned()}
	for _, checkout := range job.Build.Checkouts {
		recorded, found := m.Source(checkout.Title)
		if !found || (recorded.Repo == "") != (checkout.Repo == "") {
			return fmt.Errorf("%s is from another source of %s than the target has now: build it again",
				dir, checkout.Title)
		}
	}
	host := front.Host(ctx)
	for _, input := range job.Command.Inputs(&job.Build.Build) {
		if !host.Contains(spec.Directory(input.Path), ".") && !host.IsFile(spec.File(input.Path)) {
			return fmt.Errorf("%s cannot be compared with the target, because %s is missing: put it there",
				dir, input.Path)
		}
	}
	if run.DryRun {
		return nil
	}
	return front.RunEarly(ctx, job, step.Compare(job.Command, job.Build, dir, m))
}

// hasOptionsOf leaves out the values that only a build can tell.
func hasOptionsOf(target project.Target, built manifest.Manifest) bool {
	planned := target.PlannedManifest()
	if planned.Request.GPUArchs == nil {
		planned.Request.GPUArchs = built.Request.GPUArchs
	}
	if target.Build.Wheel != "" {
		planned.Request.Platform = built.Request.Platform
	}
	if planned.Request.Wheels != nil && len(built.Toolchain.Pip) > 0 {
		planned.Request.Wheels.TorchFromConda = false
	}
	return manifest.SameRequest(planned.Request, built.Request) &&
		(planned.Toolchain.Name == built.Toolchain.Name || built.Toolchain.Name == toolchain.None)
}
