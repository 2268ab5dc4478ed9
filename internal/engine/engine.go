// Package engine defines what kiln must know about a project to build it. Each engine is one value in its own package
// below this one, and only the registry imports those packages.
package engine

import (
	"context"
	"io/fs"
	"path"
	"regexp"
	"slices"

	"dagger/kiln/internal/output/artifact"
	"dagger/kiln/internal/output/wheel"
	"dagger/kiln/internal/spec"
)

// Engine is a project that kiln builds: a *CMake for a tree, or a *Python for wheels.
type Engine interface {
	Upstream() *Project
	// Check refuses a source that cannot be built with the settings. It runs before anything is compiled.
	Check(source fs.FS, settings spec.Settings) error
}

// Project holds what all engines have.
type Project struct {
	// Name is the engine's name in commands and steps, and Title is its name upstream.
	Name, Title string
	// Repo and Ref are the default source.
	Repo, Ref string
	// Licence is the SPDX identifier of upstream's own code.
	Licence string

	// Marks lists files that every version of the source has.
	Marks []string
	// Dir, if set, is the directory of the source inside a larger checkout.
	Dir string
	// Sparse, if set, lists the only directories of that checkout that the build reads.
	Sparse []string
	// Ignore has patterns for the other directories of that checkout, which Dagger then does not upload.
	Ignore []string
	// Submodule, if set, reports whether the build reads the submodule in a directory.
	Submodule func(settings spec.Settings, dir string) bool
	// Inspect, if set, adds the engine's own refusals to Check.
	Inspect func(fs.FS, spec.Settings) error

	// VersionTags, if set, matches the tags that name the version which the engine reports.
	VersionTags *regexp.Regexp
	// Aliases maps the engine's CMake variables to the variables in spec.Option.Sets that they repeat.
	Aliases map[string]string
	// MemoryPerJob is the bytes of memory to reserve for one C++ file, and for any file of a wheel.
	MemoryPerJob int64
	// Commands returns the commands that build the engine.
	Commands func(self Engine, all Catalog) []Command
}

// Upstream returns the project.
func (p *Project) Upstream() *Project { return p }

// Source describes the project to the option table. prefix starts the names of the flags.
func (p *Project) Source(prefix string) spec.Upstream {
	return spec.Upstream{Engine: p.Name, Title: p.Title, Repo: p.Repo, Ref: p.Ref, Prefix: prefix, Ignore: p.Ignore}
}

// IsInDir reports whether a directory is a larger checkout that has the source in p.Dir.
func (p *Project) IsInDir(has func(name string) bool) bool {
	return p.Dir != "" && p.missingMark(func(name string) bool { return has(path.Join(p.Dir, name)) }) == ""
}

func (p *Project) missingMark(has func(name string) bool) string {
	for _, mark := range p.Marks {
		if !has(mark) {
			return mark
		}
	}
	return ""
}

func (p *Project) inspect(source fs.FS, settings spec.Settings) error {
	if p.Inspect == nil {
		return nil
	}
	return p.Inspect(source, settings)
}

// Command is a command of both front ends.
type Command struct {
	spec.Command
	// Engine names the engine of a command that builds wheels.
	Engine string
	// Resolve checks a build of the command, fills in its defaults, and chooses its sources and its toolchain.
	Resolve func(*spec.Resolver)
	// ReadVariables reads the variables of the script that the command replaces. flags is what the flags ask for.
	ReadVariables func(variables *spec.Variables, flags spec.Resolved)
	// Artifact describes the output of a resolved build.
	Artifact func(spec.Build) artifact.Artifact
	// Repack is set if the output is an archive made from one wheel.
	Repack *Repack
}

// Repack makes an archive from a wheel.
type Repack struct {
	// Write writes the archive into out, and returns the name of the wheel's platform.
	Write func(ctx context.Context, w *wheel.Wheel, out, scratch string) (string, error)
	// Commit returns the commit that the wheel was built from.
	Commit func(*wheel.Wheel) (string, error)
}

// BuildOptions returns a build command's options: those that every build has, around the groups.
func BuildOptions(groups ...[]spec.Option) []spec.Option {
	return slices.Concat(spec.OutputOptions, slices.Concat(groups...), spec.ToolchainChoice)
}
