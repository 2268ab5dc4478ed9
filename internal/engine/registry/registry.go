// Package registry lists the engines. No other package imports an engine's package.
package registry

import (
	"fmt"
	"maps"
	"slices"

	"dagger/kiln/images"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/engine/binding"
	"dagger/kiln/internal/engine/ggml"
	"dagger/kiln/internal/engine/llama"
	"dagger/kiln/internal/engine/pytorch"
	"dagger/kiln/internal/engine/rocshmem"
	"dagger/kiln/internal/engine/sglang"
	"dagger/kiln/internal/engine/stablediffusion"
	"dagger/kiln/internal/engine/stack"
	"dagger/kiln/internal/engine/whisper"
	"dagger/kiln/internal/output/artifact"
	"dagger/kiln/internal/output/audit"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/target/platform"
)

// Engines lists every engine. The order of the engines on ggml is their order in a stack.
var Engines = engine.Catalog{
	ggml.Engine,
	llama.Engine,
	whisper.Engine,
	stablediffusion.Engine,
	rocshmem.Engine,
	sglang.Engine,
	pytorch.Engine,
	binding.Engine,
}

// Builds lists the build commands.
var Builds = buildCommands()

func buildCommands() []engine.Command {
	var commands []engine.Command
	for _, one := range Engines {
		commands = append(commands, one.Upstream().Commands(one, Engines)...)
	}
	return append(commands, stack.Command(Engines))
}

// Build returns the build command of that name.
func Build(name string) (engine.Command, error) {
	i := slices.IndexFunc(Builds, func(command engine.Command) bool { return command.Name == name })
	if i < 0 {
		return engine.Command{}, fmt.Errorf("unknown command %.64q: check its spelling, or upgrade kiln", name)
	}
	return Builds[i], nil
}

// Toolchain is the command that installs the toolchain of ggml and its engines, and builds nothing.
var Toolchain = engine.Command{
	Command: spec.Command{
		Name:    "toolchain",
		Summary: "Install a locked toolchain, to work in",
		Example: `  kiln toolchain --cuda -- cmake -S . -B build -DCMAKE_PREFIX_PATH=out
  eval "$(kiln toolchain --target windows)"`,
		Options: slices.Concat(spec.ToolchainOptions, spec.ShellOptions),
	},
	Resolve: func(r *spec.Resolver) {
		r.ResolveTarget()
		r.Tools.Addons = append(r.Tools.Addons, images.ShellTools.Name)
	},
}

// Consumer is Toolchain with only the locks that a build has. The audit links its programs with those locks.
var Consumer = engine.Command{Command: Toolchain.Command, Resolve: (*spec.Resolver).ResolveTarget}

// Resolve checks a build of the command. The result is usable only if there are no problems. original is the manifest
// that is being reproduced, or nil.
func Resolve(command engine.Command, b spec.Build, host spec.Host, original *manifest.Manifest) (
	spec.Resolved, spec.Problems,
) {
	b.Command = command.Name
	r := spec.NewResolver(command.Command, b, host)
	r.Original = original
	r.Aliases = map[string]string{}
	for _, one := range Engines {
		maps.Copy(r.Aliases, one.Upstream().Aliases)
	}
	command.Resolve(r)
	r.Finish(append(audit.Waivable(), spec.VersionsCheck))
	return r.Resolved, r.Problems
}

// Artifact describes the output that a manifest records.
func Artifact(m manifest.Manifest) (artifact.Artifact, error) {
	command, err := Build(m.Request.Command)
	if err != nil {
		return nil, fmt.Errorf("the manifest: %w", err)
	}
	if platform.Find(m.Request.Platform) == nil {
		return nil, fmt.Errorf("unknown platform %.64q in the manifest: upgrade kiln", m.Request.Platform)
	}
	b, err := spec.Recorded(m.Request)
	if err != nil {
		return nil, fmt.Errorf("the manifest: %w", err)
	}
	if b.Platform() == nil || b.Libc != "" && b.Libc != spec.Musl {
		return nil, fmt.Errorf("the manifest: this kiln has no C library %.64q for %s: upgrade kiln",
			b.Libc, b.PlatformName)
	}
	return command.Artifact(b), nil
}
