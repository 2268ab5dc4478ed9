// Package step turns a resolved build into a graph of steps. The kinds of step are in the packages below this one.
package step

import (
	"slices"
	"strings"

	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/step/assemble"
	"dagger/kiln/internal/step/checkout"
	"dagger/kiln/internal/step/cmakebuild"
	"dagger/kiln/internal/step/nodebuild"
	"dagger/kiln/internal/step/partial"
	"dagger/kiln/internal/step/pybuild"
)

// Plan returns the steps that build r, which must be a resolved build of the command.
func Plan(command engine.Command, r spec.Resolved) plan.Graph {
	p := planner{command: command, Resolved: r}
	if command.Wheels {
		return slices.Concat(p.sourceSteps(), p.wheelSteps())
	}
	return slices.Concat(p.sourceSteps(), p.treeSteps())
}

type planner struct {
	command engine.Command
	spec.Resolved
}

// usesGGML reports whether the build is of ggml, or of engines on ggml.
func (p planner) usesGGML() bool {
	return len(p.Engines) > 0 || len(p.Checkouts) > 0 && p.Checkouts[0].Engine == engine.GGMLName
}

func (p planner) sourceNames() []string {
	var names []string
	for _, source := range p.Checkouts {
		names = append(names, source.Engine)
	}
	return names
}

func (p planner) sourceSteps() plan.Graph {
	var pins, copies, checks plan.Graph
	for i, source := range p.Checkouts {
		if source.Repo != "" {
			pins = append(pins, &checkout.Pin{
				Engine: source.Engine, Repo: source.Repo, Ref: source.Ref, Commit: source.Commit, Tags: source.Tags,
				Chosen: source.Chosen, RecordedAs: source.RecordedAs,
			})
		}
		copies = append(copies, p.copyFor(i, source))
		if i > 0 {
			checks = append(checks, &checkout.Versions{
				Engine:   source.Engine,
				Provider: p.Checkouts[0].Engine,
				Waived:   slices.Contains(p.Waive, spec.VersionsCheck),
			})
		}
	}
	return slices.Concat(pins, copies, checks)
}

func (p planner) copyFor(index int, source spec.Checkout) *checkout.Copy {
	return &checkout.Copy{
		Engine:       source.Engine,
		FromRepo:     source.Repo != "",
		Settings:     p.settingsFor(source.Engine),
		IsBuilt:      !p.usesGGML() || slices.Contains(p.Engines, source.Engine),
		ProvidesGGML: p.usesGGML() && index == 0,
		SHA256:       source.SHA256,
		WebUI:        p.webUIFor(source),
		Patches:      p.patchesFor(source),
	}
}

func (p planner) patchesFor(source spec.Checkout) *checkout.Patches {
	given := p.Sources[source.Engine]
	if given == nil || len(given.Patches) == 0 {
		return nil
	}
	return &checkout.Patches{Inputs: len(given.Patches), Recorded: source.Patches}
}

func (p planner) webUIFor(source spec.Checkout) *checkout.WebUI {
	if p.WebUI == "" || !slices.Contains(p.Engines, source.Engine) {
		return nil
	}
	dir := registry.Engines.CMake(source.Engine).OnGGML.WebUIDir
	if dir == "" {
		return nil
	}
	return &checkout.WebUI{Dir: dir, SHA256: source.WebUI}
}

func (p planner) treeSteps() plan.Graph {
	parts := p.sourceNames()
	if p.usesGGML() {
		parts = append([]string{engine.GGMLName}, p.Engines...)
	}
	needsMaxName := p.anyEngine(func(e *engine.OnGGML) bool { return e.MaxName != nil })
	var projects cmakebuild.Projects
	for _, name := range parts {
		project := &cmakebuild.Compile{
			Engine:       name,
			Toolchain:    p.Tools,
			Settings:     p.settingsFor(name),
			CMakeArgs:    p.cmakeArgsFor(name),
			Parallel:     name != engine.GGMLName && len(p.Engines) > 1,
			ReadsMaxName: name == engine.GGMLName && needsMaxName,
			ReadsCommit:  name == engine.GGMLName && len(p.Engines) == 0 && p.Checkouts[0].Repo != "",
		}
		projects = append(projects, project.Halves()...)
	}
	if p.IsPartial() {
		return plan.Graph{p.partialStep(partial.Builds{Trees: projects})}
	}
	var graph plan.Graph
	for _, project := range projects {
		graph = append(graph, project)
	}
	return append(graph, &assemble.Tree{
		Request: p.command.Record(p.Build), Target: p.Target, Toolchain: p.Tools,
		Sources: p.sourceNames(), Parts: parts,
		HidesSymbols:  p.usesGGML() && p.HidesSymbols(),
		SingleLibrary: p.SingleLibrary, SplitsDebugInfo: p.SplitsDebugInfo(),
	})
}

func (p planner) partialStep(builds partial.Builds) plan.Step {
	if p.Estimate {
		return &partial.Estimate{Builds: builds, Sources: p.sourceNames()}
	}
	return &partial.Shard{Builds: builds, Shard: p.OwnShard}
}

func (p planner) anyEngine(has func(*engine.OnGGML) bool) bool {
	return slices.ContainsFunc(p.Engines, func(name string) bool { return has(registry.Engines.CMake(name).OnGGML) })
}

// settingsFor leaves out what only other engines read, so that one engine's flags are in no other engine's key.
func (p planner) settingsFor(name string) spec.Settings {
	own := spec.Build{Settings: p.Settings}
	for _, other := range registry.Engines.OnGGML() {
		if other.Name == name {
			continue
		}
		for _, option := range other.OnGGML.Flags {
			option.Clear(&own)
		}
	}
	own.Programs = nil
	for _, program := range p.Programs {
		// In a build of engines, ggml's own programs are not among "all".
		isAll := program == spec.AllPrograms && slices.Contains(p.Engines, name)
		if isAll || registry.Engines.BuilderOf(program, p.Engines).Name == name {
			own.Programs = append(own.Programs, program)
		}
	}
	if name == engine.GGMLName {
		own.OwnGGML = false
		readsSource := p.anyEngine(func(e *engine.OnGGML) bool { return e.ReadsGGMLSource })
		own.ExportPrivateAPI = p.Shared && (readsSource || p.PrivateHeaders)
	}
	own.Wheels.Pythons = nil
	return own.Settings
}

// cmakeArgsFor leaves out the other engines' own options, so that changing such an option rebuilds only its engine.
func (p planner) cmakeArgsFor(name string) []string {
	args := p.CMakeArgs.List()
	for _, other := range registry.Engines.OnGGML() {
		if other.Name != name {
			prefix := "-D" + other.OnGGML.OptionPrefix
			args = slices.DeleteFunc(args, func(arg string) bool { return strings.HasPrefix(arg, prefix) })
		}
	}
	return args
}

func (p planner) wheelSteps() plan.Graph {
	recipe := registry.Engines.Python(p.command.Engine)
	var builds pybuild.Builds
	if len(p.Checkouts) > 0 {
		for _, python := range p.Wheels.Pythons {
			builds = append(builds, p.buildFor(python))
		}
	}
	var graph plan.Graph
	if len(builds) > 0 && builds[0].IsCross() {
		graph = append(graph, &pybuild.HostTools{Engine: recipe.Name, Recorded: p.Tools.Recorded})
	}
	if p.IsPartial() {
		return append(graph, p.partialStep(partial.Builds{Wheels: builds}))
	}
	var parts []string
	for _, build := range builds {
		graph = append(graph, build)
		parts = append(parts, build.Name())
	}
	if p.Wheels.Node {
		build := &nodebuild.Build{Toolchain: p.Tools, Settings: p.Settings, CMakeArgs: p.CMakeArgs.List()}
		graph, parts = append(graph, build), []string{build.Name()}
	}
	if recipe.Published != nil && recipe.Published(p.Wheels) != nil {
		download := &pybuild.Download{
			Published: *recipe.Published(p.Wheels), Wheels: p.Wheels, Toolchain: p.Tools, Pins: p.DownloadPins,
		}
		if len(parts) > 0 {
			download.Built = parts[0]
		}
		graph = append(graph, download)
		parts = []string{download.Name()}
	}
	return append(graph, &assemble.Wheels{
		Request: p.command.Record(p.Build), Sources: p.sourceNames(), Parts: parts, SHA256: p.WheelSHA256,
		Given: p.givenDirs(), IsBinding: p.Tree != "",
	})
}

// givenDirs names the user's directories that a build reads in place.
func (p planner) givenDirs() (names []string) {
	if p.MacOSSDK != "" {
		names = append(names, spec.MacOSSDKInput)
	}
	if p.Wheelhouse != "" {
		names = append(names, spec.WheelhouseInput)
	}
	return names
}

func (p planner) buildFor(python string) *pybuild.Build {
	build := &pybuild.Build{
		Engine:    p.command.Engine,
		Toolchain: p.Tools,
		Settings:  p.settingsFor(p.command.Engine),
		CMakeArgs: p.CMakeArgs.List(),
		Pins:      p.BuildPins,
		UsesIndex: p.UsesIndex,
		Parallel:  len(p.Wheels.Pythons) > 1,
	}
	build.Settings.Wheels.Pythons = []string{python}
	return build
}
