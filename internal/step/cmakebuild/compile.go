// Package cmakebuild has the step that builds one engine with CMake, as a part of a tree.
package cmakebuild

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dagger/kiln/internal/cmake"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/files"
	"dagger/kiln/internal/launcher"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/proc"
	"dagger/kiln/internal/source"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/step/workspace"
	"dagger/kiln/internal/toolchain"
	"dagger/kiln/internal/tree"
)

// Compile builds an engine, and writes the engine's part.
type Compile struct {
	Engine    string         `json:"engine"`
	Toolchain toolchain.Spec `json:"toolchain"`
	Settings  spec.Settings  `json:"settings"`
	CMakeArgs []string       `json:"cmakeArgs,omitempty"`
	// Parallel says that other engines build at the same time.
	Parallel bool `json:"parallel,omitempty"`
	// ReadsMaxName says that ggml is built for an engine that needs its own GGML_MAX_NAME.
	ReadsMaxName bool `json:"readsMaxName,omitempty"`
}

// Name implements plan.Step.
func (c *Compile) Name() string { return c.Engine }

// Needs implements plan.Step.
func (c *Compile) Needs() plan.Needs {
	needs := plan.Needs{
		Inputs:    []string{plan.Source(c.Engine)},
		Outputs:   []string{plan.Part(c.Engine)},
		Locks:     c.Toolchain.Locks(),
		Compilers: true,
		Uncached:  c.Settings.DependsOnBuilderCPU(c.CMakeArgs),
		Note:      true,
	}
	if onGGML := registry.Engines.CMake(c.Engine).OnGGML; onGGML != nil {
		needs.Inputs = append(needs.Inputs, plan.Origin(c.Engine), plan.Part(engine.GGMLName))
		if onGGML.ReadsGGMLSource {
			needs.Inputs = append(needs.Inputs, plan.GGMLSource)
		}
	}
	if c.ReadsMaxName {
		needs.Inputs = append(needs.Inputs, plan.MaxName)
	}
	if c.usesGivenSDK() {
		needs.Inputs = append(needs.Inputs, plan.Given(spec.MacOSSDKInput))
	}
	return needs
}

func (c *Compile) usesGivenSDK() bool { return c.Settings.AppleSDK && c.Toolchain.Pinned() }

// compilation is a Compile with everything that it needs looked up.
type compilation struct {
	Compile
	workspace.Workspace
	recipe *engine.CMake
	// origin and ggml are set for an engine on ggml.
	origin  source.Origin
	ggml    tree.Part
	maxName int
}

func (c *Compile) locate(ctx context.Context, env plan.Env) (*compilation, error) {
	recipe := registry.Engines.CMake(c.Engine)
	w, err := workspace.Locate(ctx, env, c.Toolchain, c.Engine, recipe.MemoryPerJob(c.Settings))
	w.Parallel = c.Parallel
	// Depend mode keys an object by its whole command line, and an engine can pass its commit to every file.
	w.Depend = recipe.IsGGML() && !slices.ContainsFunc(c.CMakeArgs, launcher.NamesOutsidePath)
	return &compilation{Compile: *c, Workspace: w, recipe: recipe}, err
}

// Commands implements plan.Step.
func (c *Compile) Commands(ctx context.Context, dry *plan.DryRun) (plan.Script, error) {
	script := plan.Script{Comment: "configure, compile and stage"}
	b, err := c.locate(ctx, dry.Env)
	if err != nil {
		return script, err
	}
	b.origin = dry.Origins[c.Engine]
	// A locked compiler may not be installed yet, and its architectures have already been checked.
	if !b.Toolchain.Pinned() {
		if err := b.resolveArchs(ctx); err != nil {
			return script, err
		}
	}
	// For an engine on ggml, ggml's step has installed the toolchain.
	if b.recipe.OnGGML == nil {
		script.Commands = workspace.InstallCommands(b.Tools.Missing())
	}
	build := b.cmake()
	script.Commands = append(script.Commands, build.ConfigureCommand())
	if b.recipe.Install != nil {
		script.Commands = append(script.Commands, build.CompileCommand(nil, b.Jobs), build.InstallCommand(""))
		return script, nil
	}
	var targets []string
	for _, library := range b.recipe.Libraries(b.Settings) {
		if !library.Optional {
			targets = append(targets, library.Name)
		}
	}
	script.Commands = append(script.Commands, build.CompileCommand(append(targets, b.Settings.Programs...), b.Jobs))
	return script, nil
}

// Run implements plan.Step.
func (c *Compile) Run(ctx context.Context, env plan.Env, log *proc.Log) error {
	b, err := c.locate(ctx, env)
	if err != nil {
		return err
	}
	if err := toolchain.Install(ctx, b.Tools.Missing(), env.Cache, log); err != nil {
		return err
	}
	if err := b.prepare(ctx); err != nil {
		return err
	}
	return b.Close(b.build(ctx, log))
}

func (b *compilation) build(ctx context.Context, log *proc.Log) error {
	start, build := time.Now(), b.cmake()
	if err := b.Open(ctx); err != nil {
		return err
	}
	project, err := build.Configure(ctx, log)
	if err != nil {
		return err
	}
	if err := b.findUnusedByGGML(project); err != nil {
		return err
	}
	if b.recipe.Configured != nil {
		if err := b.recipe.Configured(project, b.Dir, b.Settings); err != nil {
			return err
		}
	}
	selection, err := tree.Select(b.recipe, b.Settings, project, b.ggml)
	if err != nil {
		return err
	}
	if err := b.compile(ctx, build, selection.Targets(), log); err != nil {
		return err
	}
	abi := tree.ABI{GPUArchs: b.Settings.GPUArchs, MaxName: b.maxName}
	if err := selection.Stage(build.Source, b.part(), abi); err != nil {
		return err
	}
	if err := b.collectDebugInfo(ctx, project); err != nil {
		return err
	}
	if b.recipe.Install != nil {
		if err := b.install(ctx, build, log); err != nil {
			return err
		}
	}
	if err := b.recordUsed(project); err != nil {
		return err
	}
	return b.Env.WriteNote(b.Name(), b.Report(log, start, b.gpuLanguage())+b.remarks(project))
}

// remarks returns the summary's lines for the recipe's remarks.
func (b *compilation) remarks(project *cmake.Project) string {
	if b.recipe.Remarks == nil {
		return ""
	}
	var lines strings.Builder
	for _, remark := range b.recipe.Remarks(project, b.Settings) {
		lines.WriteString("note     " + remark + "\n")
	}
	return lines.String()
}

func (b *compilation) part() string { return b.Env.Path(plan.Part(b.Engine)) }

func (b *compilation) compile(ctx context.Context, build cmake.Build, targets []string, log *proc.Log) error {
	var headers []string
	if b.recipe.OnGGML != nil {
		headers = []string{filepath.Join(b.ggmlTree(), "include")}
	}
	build, err := b.WithKeys(ctx, build, headers...)
	if err != nil {
		return err
	}
	if b.recipe.Install != nil {
		// The install needs every target.
		targets = nil
	}
	log.Printf("compiling, %d at a time", b.Jobs)
	return build.Compile(ctx, targets, b.Jobs, log)
}

// install adds upstream's own install to the part, which so far has only the libraries and kiln's packages.
func (b *compilation) install(ctx context.Context, build cmake.Build, log *proc.Log) error {
	root, out := filepath.Join(b.Dir, "kiln-install"), tree.PartTree(b.part())
	if err := build.Install(ctx, root, log); err != nil {
		return err
	}
	if err := files.CopyAll(out, os.DirFS(filepath.Join(root, b.recipe.Install.Prefix))); err != nil {
		return err
	}
	return b.recipe.Install.Finish(out, b.Settings)
}

// gpuLanguage says which languages the GPU's sources are compiled as.
func (b *compilation) gpuLanguage() string {
	var languages []string
	for _, enabled := range b.Settings.EnabledBackends() {
		if enabled.Language != "" {
			languages = append(languages, enabled.Language)
		}
	}
	return strings.Join(languages, " and ")
}
