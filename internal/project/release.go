package project

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/output/npm"
	"dagger/kiln/internal/output/pack"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/target/platform"
)

// This file reads what a project makes of its trees: bindings and packages.

// ReleaseDir is the directory, beside the targets' outputs, with the files to upload.
const ReleaseDir = "dist"

// treesKey chooses the targets that a binding or a package is made of.
const treesKey = "trees"

// Package is a call of `kiln package` on some targets' outputs.
type Package struct {
	Name    string
	Targets []string
	Options spec.Run
}

func bindingCommand() engine.Command {
	command, _ := registry.Build(engine.BindingCommand) // the registry has it
	return command
}

// bindingOptions leaves out what the project chooses.
func bindingOptions() []spec.Option {
	return slices.DeleteFunc(optionsOf(bindingCommand()), func(option spec.Option) bool {
		return option.Name == spec.TreeInput || option.Name == "npm-platforms"
	})
}

func packageOptions() []spec.Option {
	return slices.DeleteFunc(slices.Clone(spec.PackageOptions), func(option spec.Option) bool {
		return option.Argument != "" || isRunOption(option.Name)
	})
}

// readEntries sets the call's options from a table, and returns the trees that the table is for.
func (r *reader) readEntries(table node, options []spec.Option, call *spec.Call, all []Target) []Target {
	trees := slices.DeleteFunc(slices.Clone(all), func(t Target) bool { return t.Command.Wheels })
	chosen := trees
	for _, entry := range table.children() {
		option, isOption := findOption(options, entry.key())
		switch {
		case !entry.isKnown("key", append(keysOf(options), treesKey)):
		case isOption:
			entry.assignTo(option.In(call), option, r.dir)
		default:
			var unknown []string
			if chosen, unknown = selectTargets(trees, entry.list()); unknown != nil && trees != nil {
				entry.failf("no target %.64q builds a tree: %s", unknown[0], suggest(unknown[0], targetNames(trees)))
				return nil
			}
		}
	}
	if len(chosen) == 0 {
		table.failf("%.64s has no tree to be made of: add a target, and list it in %s", table.key(), treesKey)
	}
	return chosen
}

// readBinding returns a target for each of the binding's trees.
func (r *reader) readBinding(table node, all []Target) (targets []Target) {
	var call spec.Call
	trees := r.readEntries(table, bindingOptions(), &call, all)
	var platforms []string
	for _, tree := range trees {
		if target := tree.Planned().Platform(); target != nil {
			platforms = append(platforms, npm.PlatformName(target))
		}
	}
	if !call.Build.Wheels.Node && call.Build.Wheels.Pythons == nil {
		table.failf("the binding %.64s needs a language: add python = [%q], or node = true",
			table.key(), spec.DefaultPython)
	}
	for i, tree := range trees {
		if len(platforms) == len(trees) && slices.Index(platforms, platforms[i]) < i {
			table.failf("%s and %s would give packages of one name: list one of them in %s, "+
				"and give the other a binding with its own package-name",
				trees[slices.Index(platforms, platforms[i])].Name, tree.Name, treesKey)
		}
		t := Target{Name: table.key() + "-" + tree.Name, Group: table.key(), Command: bindingCommand(), Tree: &tree}
		t.Build = call.Build
		t.Build.Tree, t.Build.MacOSSDK = spec.Directory(tree.Name), ""
		if target := tree.Planned().Target; target.Platform() != nil && target.UsesSDK() {
			t.Build.MacOSSDK = cmp.Or(call.Build.MacOSSDK, tree.Build.MacOSSDK)
		}
		if t.Build.Wheels.Node {
			t.Build.Wheels.NPMPlatforms = platforms
		}
		targets = append(targets, t)
	}
	return targets
}

func (r *reader) readPackage(table node, all []Target) Package {
	var call spec.Call
	p := Package{Name: table.key()}
	named := map[string]string{}
	for _, tree := range r.readEntries(table, packageOptions(), &call, all) {
		p.Targets = append(p.Targets, tree.Name)
		parts := nameParts(tree.Planned(), call.Run)
		if other := named[parts]; other != "" && parts != "" {
			table.failf("%s and %s would give packages of one name: list one of them in %s, "+
				"and give the other a package with its own label", other, tree.Name, treesKey)
		}
		named[parts] = tree.Name
	}
	p.Options = call.Run
	return p
}

// nameParts returns what decides the name of a tree's package, or "" if the name describes the whole target.
func nameParts(tree spec.Resolved, options spec.Run) string {
	given, target := options.Package, tree.Platform()
	var engines, versions []any
	for _, checkout := range tree.Checkouts {
		engines = append(engines, checkout.Engine)
		versions = append(versions, checkout.Repo, checkout.Ref, tree.Source(checkout.Engine).Dir)
	}
	start := cmp.Or(given.Name, fmt.Sprint(engines)) + " " + cmp.Or(given.Version, fmt.Sprint(versions))
	switch {
	case target == nil:
		return ""
	case strings.EqualFold(given.Format, pack.Wheel):
		return fmt.Sprint(start, " ", target.Name, " ", tree.Libc, " ", tree.MacOSVersion)
	case given.Label != "":
		return fmt.Sprint(start, " ", given.Format == "" && target.OS.PlainFiles)
	}
	return ""
}

// Planned resolves the target as a machine that can build it would.
func (t *Target) Planned() spec.Resolved {
	host := platform.Default.Name
	if t.Build.UsesSystemToolchain() {
		host = t.unchecked().PlatformName
	}
	r, _ := registry.Resolve(t.Command, t.Build, spec.Unchecked(host), nil)
	return r
}

// PlannedManifest has what a tree's manifest will say about its target, before the tree is built.
func (t *Target) PlannedManifest() manifest.Manifest {
	r := t.Planned()
	m := manifest.Manifest{Request: t.Command.Record(r.Build), Toolchain: manifest.Toolchain{Name: r.Tools.Name}}
	if r.Tools.Pinned() || r.UsesSDK() {
		m.Minimum = &manifest.Minimum{}
	}
	return m
}

// CheckBindings is Check for the bindings alone.
func (p *Project) CheckBindings() error {
	bindings := slices.DeleteFunc(slices.Clone(p.Targets), func(t Target) bool { return t.Tree == nil })
	return (&Project{Path: p.Path, Targets: bindings}).Check()
}

// HasRelease reports whether a build of all targets ends with ReleaseDir.
func (p *Project) HasRelease() bool {
	return p.Packages != nil || slices.ContainsFunc(p.Targets, func(t Target) bool { return t.Tree != nil })
}
