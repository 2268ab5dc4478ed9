package replay

import (
	"maps"
	"slices"
	"strings"

	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/engine/stack"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/target/toolchain"
)

func stackedSources() []spec.Upstream {
	var sources []spec.Upstream
	for _, member := range registry.Engines.OnGGML() {
		sources = append(sources, member.Source(stack.FlagPrefix(member)))
	}
	return sources
}

// restoreInputs takes repositories from the manifest, and from the user exactly the inputs that the original had.
func restoreInputs(m manifest.Manifest, given spec.Build, b *spec.Build, problems *spec.Problems) {
	b.MacOSSDK = given.MacOSSDK
	b.WebUI = given.WebUI
	b.Wheel = given.Wheel
	b.Tree = given.Tree
	b.Wheelhouse = given.Wheelhouse
	for _, recorded := range m.Sources {
		engine := registry.Engines.Titled(recorded.Name)
		if engine != nil && recorded.Repo != "" {
			*b.Source(engine.Upstream().Name) = spec.Source{Repo: recorded.Repo, Ref: recorded.Ref}
		}
	}
	missing := neededInputs(m)
	for _, input := range Command.Inputs(&given) {
		if input.IsItem {
			continue
		}
		name := inputName(input, m)
		if missing[name] == "" {
			problems.Addf(name, "the original took no such directory or file from its user: drop it")
		}
		delete(missing, name)
		if registry.Engines.Get(name) != nil {
			b.Source(name).Dir = spec.Directory(input.Path)
		}
	}
	for _, flag := range slices.Sorted(maps.Values(missing)) {
		problems.Addf("--"+flag, "the original was built from the user's own copy, which a manifest does not hold: "+
			"give it again")
	}
}

// restorePatches takes patches from the user for exactly the sources that had patches.
func restorePatches(m manifest.Manifest, given spec.Build, b *spec.Build, problems *spec.Problems) {
	unused := map[string]spec.Paths{}
	for name, source := range given.Sources {
		if len(source.Patches) > 0 {
			unused[inputName(spec.Input{Name: name}, m)] = source.Patches
		}
	}
	for _, recorded := range m.Sources {
		engine := registry.Engines.Titled(recorded.Name)
		if engine == nil || len(recorded.Patches) == 0 {
			continue
		}
		name := engine.Upstream().Name
		if unused[name] == nil {
			flag := "--" + strings.TrimSuffix(sourceFlag(m, name), spec.OnlySource) + "patch"
			problems.Addf(flag, "the original has patches, such as %.120q, and a manifest holds only their hashes: "+
				"give them again", recorded.Patches[0].Name)
		}
		b.Source(name).Patches = unused[name]
		delete(unused, name)
	}
	for _, name := range slices.Sorted(maps.Keys(unused)) {
		problems.Addf(spec.PatchInput(name), "the original has no such patches: drop them")
	}
}

// inputName gives --source the name of the manifest's only engine.
func inputName(input spec.Input, m manifest.Manifest) string {
	if input.Name == spec.OnlySource && len(m.Sources) == 1 {
		if engine := registry.Engines.Titled(m.Sources[0].Name); engine != nil {
			return engine.Upstream().Name
		}
	}
	return input.Name
}

// neededInputs maps each input that the original had to the flag that gives the input again.
func neededInputs(m manifest.Manifest) map[string]string {
	flags := map[string]string{}
	for _, recorded := range m.Sources {
		engine := registry.Engines.Titled(recorded.Name)
		if recorded.WebUI != "" {
			flags[spec.WebUIInput] = spec.WebUIInput
		}
		switch {
		case engine == nil:
			flags[spec.WheelInput] = spec.WheelInput
		case recorded.Repo == "":
			flags[engine.Upstream().Name] = sourceFlag(m, engine.Upstream().Name)
		}
	}
	if m.Tree != nil {
		flags[spec.TreeInput] = "engine-tree"
	}
	if m.Request.AppleSDK && m.Toolchain.Name != toolchain.System {
		flags[spec.MacOSSDKInput] = spec.MacOSSDKInput
	}
	if m.Request.Wheels != nil && m.Request.Wheels.Wheelhouse {
		flags[spec.WheelhouseInput] = spec.WheelhouseInput
	}
	return flags
}

func sourceFlag(m manifest.Manifest, engine string) string {
	for _, stacked := range stackedSources() {
		if m.Request.Command == stack.Name && stacked.Engine == engine {
			return stacked.Prefix + spec.OnlySource
		}
	}
	return spec.OnlySource
}
