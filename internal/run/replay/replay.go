// Package replay turns a manifest back into a build. A manifest is untrusted, so the build is resolved like a build
// from flags.
package replay

import (
	"errors"
	"slices"

	"dagger/kiln/images"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/spec"
)

// Command is the command that reproduces a manifest. Its options supply what a manifest cannot hold.
var Command = spec.Command{
	Name:    "reproduce",
	Summary: "Rebuild an output from its manifest, and compare the files",
	Example: `  kiln reproduce out
  kiln reproduce acme-1.2.0-linux.tar.gz
  kiln reproduce manifest.json --source ../llama.cpp --yes -o again`,
	Options: spec.ReproduceOptions(stackedSources()),
}

// Resolve returns the command and the build that made m. given is a build of Command.
func Resolve(m manifest.Manifest, given spec.Build, host spec.Host) (engine.Command, spec.Resolved, spec.Problems) {
	var problems spec.Problems
	command, err := registry.Build(m.Request.Command)
	if err != nil {
		problems.Add("manifest", err)
		return command, spec.Resolved{}, problems
	}
	b, err := command.FromManifest(m)
	problems.Add("manifest", err)
	b.ROCmPath = given.ROCmPath
	b.MPIPath = given.MPIPath
	if m.Request.MPI != (b.MPIPath != "") {
		problems.Addf("--mpi", "give it exactly if the original was built with it")
	}
	restoreInputs(m, given, &b, &problems)
	restorePatches(m, given, &b, &problems)
	checkTree(m, given, host, &problems)
	if len(problems) > 0 {
		return command, spec.Resolved{}, problems
	}
	r, problems := registry.Resolve(command, b, host, &m)
	pinSources(m, &r, &problems)
	restoreLocks(m.Toolchain, &r, &problems)
	return command, r, problems
}

// checkTree refuses another tree than the one that a binding was built against.
func checkTree(m manifest.Manifest, given spec.Build, host spec.Host, problems *spec.Problems) {
	if m.Tree == nil || given.Tree == "" || host.ReadTree == nil {
		return
	}
	tree, err := host.ReadTree(given.Tree)
	if err == nil && !slices.Equal(tree.Files, m.Tree.Files) {
		err = errors.New("the original was built against another tree: " +
			"rebuild that tree from the field \"tree\" of the manifest, which is a manifest itself")
	}
	problems.Add("--engine-tree", err)
}

// pinSources gives each source the commit or the hash that the manifest records.
func pinSources(m manifest.Manifest, r *spec.Resolved, problems *spec.Problems) {
	for i := range r.Checkouts {
		checkout := &r.Checkouts[i]
		j := slices.IndexFunc(m.Sources, func(recorded manifest.Source) bool { return recorded.Name == checkout.Title })
		if j < 0 || checkout.Repo != "" && !source.IsCommit(m.Sources[j].Commit) {
			problems.Addf("manifest", "it does not say which commit of %s was built: copy it again from the output",
				checkout.Title)
			continue
		}
		checkout.Commit = m.Sources[j].Commit
		checkout.WebUI = m.Sources[j].WebUI
		checkout.Tags = m.Sources[j].Tags
		checkout.Patches = m.Sources[j].Patches
		checkout.SHA256 = m.Sources[j].SHA256
	}
	if r.Wheel != "" && len(m.Sources) == 1 {
		r.WheelSHA256 = m.Sources[0].SHA256
	}
}

// restoreLocks keeps those of the manifest's locks that differ from kiln's own locks.
func restoreLocks(recorded manifest.Toolchain, r *spec.Resolved, problems *spec.Problems) {
	if _, isKnown := images.Find(recorded.Name); recorded.Lock != nil && !isKnown {
		problems.Addf("manifest", "its toolchain %.64q cannot be installed, because this kiln does not build with it",
			recorded.Name)
		return
	}
	for _, lock := range recorded.Locks() {
		own, isKnown := images.Find(lock.Name)
		switch err := lock.Check(); {
		case err != nil:
			problems.Add("manifest", err)
		case isKnown && own.Lock().Matches(lock):
		case lock.Format != images.LockFormat:
			problems.Addf("manifest", "its lock %s cannot be installed, because it differs from kiln's own, "+
				"and a lock of format %d does not name its archives", lock.Name, lock.Format)
		default:
			r.Tools.Recorded = append(r.Tools.Recorded, lock)
		}
	}
}
