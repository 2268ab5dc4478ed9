package run

import (
	"context"

	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/project"
	"dagger/kiln/internal/spec"
)

// ToolchainFlags returns the flags of a call of registry.Toolchain, which can come from a project's target.
func ToolchainFlags(ctx context.Context, front FrontEnd, call spec.Call) (spec.Build, error) {
	name := call.Run.Project.Target
	if name == "" {
		return call.Build, nil
	}
	for _, option := range spec.ToolchainOptions {
		// Dagger passes its default.
		isDefault := option.DaggerDefault != "" && call.Build.PlatformName == option.DaggerDefault
		if option.IsIn(&call) && !isDefault {
			return spec.Build{}, UsageError{
				option.Flag() + ": the target chooses the toolchain: drop this, or --target",
			}
		}
	}
	p, err := ReadProject(ctx, front, call.Run)
	if err != nil {
		return spec.Build{}, err
	}
	targets, err := p.Select([]string{name})
	if err != nil {
		return spec.Build{}, err
	}
	if len(targets) != 1 || targets[0].Command.Wheels {
		return spec.Build{}, UsageError{"--target: " + name + " is not one tree: name one that `kiln targets` lists"}
	}
	return toolchainOf(targets[0]), nil
}

func toolchainOf(target project.Target) (flags spec.Build) {
	for _, option := range registry.Toolchain.Options {
		option.Copy(&flags, &target.Build)
	}
	return flags
}
