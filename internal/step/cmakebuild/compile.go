// Package cmakebuild has the step that builds one engine with CMake, as a part of a tree.
package cmakebuild

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/compile/jobs"
	"dagger/kiln/internal/compile/launcher"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/output/tree"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/step/workspace"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
	"dagger/kiln/internal/target/toolchain"
)

// Compile builds an engine, and writes the engine's part.
type Compile struct {
	Engine    string         `json:"engine"`
	Toolchain toolchain.Spec `json:"toolchain"`
	Settings  spec.Settings  `json:"settings"`
	CMakeArgs []string       `json:"cmakeArgs,omitempty"`
	// Half is set if the step builds one half of a universal tree. It is the half's processor.
	Half string `json:"half,omitempty"`
	// Parallel says that other engines build at the same time.
	Parallel bool `json:"parallel,omitempty"`
	// ReadsMaxName says that ggml is built for an engine that needs its own GGML_MAX_NAME.
	ReadsMaxName bool `json:"readsMaxName,omitempty"`
	// ReadsCommit says that ggml is built alone from a repository, whose commit it reports.
	ReadsCommit bool `json:"readsCommit,omitempty"`
}

// Name implements plan.Step.
func (c *Compile) Name() string { return PartName(c.Engine, c.Half) }

// ggmlPart is the directory of the ggml that an engine is built on.
func (c *Compile) ggmlPart() string { return plan.Part(PartName(engine.GGMLName, c.Half)) }

// Needs implements plan.Step.
func (c *Compile) Needs() plan.Needs {
	needs := plan.Needs{
		Inputs:    []string{plan.Source(c.Engine)},
		Outputs:   []string{plan.Part(c.Name())},
		Locks:     c.Toolchain.Locks(),
		Compilers: true,
		Uncached:  c.Settings.DependsOnBuilderCPU(c.CMakeArgs),
		Note:      true,
	}
	if onGGML := registry.Engines.CMake(c.Engine).OnGGML; onGGML != nil {
		needs.Inputs = append(needs.Inputs, plan.Origin(c.Engine), c.ggmlPart())
		if onGGML.ReadsGGMLSource {
			needs.Inputs = append(needs.Inputs, plan.GGMLSource)
		}
	}
	if c.ReadsCommit {
		needs.Inputs = append(needs.Inputs, plan.Origin(c.Engine))
	}
	if c.ReadsMaxName {
		needs.Inputs = append(needs.Inputs, plan.MaxName)
	}
	if c.usesGivenSDK() {
		needs.Inputs = append(needs.Inputs, plan.UserInput(spec.MacOSSDKInput))
	}
	return needs
}

func (c *Compile) usesGivenSDK() bool { return c.Settings.AppleSDK && c.Toolchain.Pinned() }

// compilation is a Compile with everything that it needs looked up.
type compilation struct {
	Compile
	workspace.Workspace
	recipe *engine.CMake
	// origin and ggml are set for an engine on ggml, and origin also with ReadsCommit.
	origin  source.Origin
	ggml    tree.Part
	maxName int
	// compilesOnly says that no library is built.
	compilesOnly bool

	// configure sets the remaining fields.
	start     time.Time
	build     cmake.Build
	project   *cmake.Project
	selection *tree.Selection
	jobs      []jobs.Job
}

func (c *Compile) locate(ctx context.Context, env plan.Env) (*compilation, error) {
	recipe := registry.Engines.CMake(c.Engine)
	w, err := workspace.Locate(ctx, env, c.Toolchain, c.Name(), recipe.MemoryPerJob)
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
	script.Commands, err = b.configureCommands(ctx, dry)
	if err != nil {
		return script, err
	}
	build := b.cmake()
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

func (b *compilation) configureCommands(ctx context.Context, dry *plan.DryRun) ([]proc.Command, error) {
	b.origin = dry.Origins[b.Engine]
	// A locked compiler may not be installed yet, and its architectures have already been checked.
	if !b.Toolchain.Pinned() {
		if err := b.resolveArchs(ctx); err != nil {
			return nil, err
		}
	}
	var commands []proc.Command
	// For an engine on ggml, ggml's step has installed the toolchain.
	if b.recipe.OnGGML == nil {
		commands = workspace.InstallCommands(b.Tools.Missing())
	}
	return append(commands, b.cmake().ConfigureCommand()), nil
}

// Run implements plan.Step.
func (c *Compile) Run(ctx context.Context, env plan.Env, log *proc.Log) error {
	b, err := c.locate(ctx, env)
	if err != nil {
		return err
	}
	return b.Close(b.buildPart(ctx, log))
}

// configure takes the project from its source to the list of its compiles.
func (b *compilation) configure(ctx context.Context, log *proc.Log) error {
	if err := toolchain.Install(ctx, b.Tools.Missing(), b.Env.Cache, log); err != nil {
		return err
	}
	if err := b.prepare(ctx); err != nil {
		return err
	}
	log.Phase("configuring", "")
	defer log.EndPhase()
	b.start = time.Now()
	b.build = b.cmake()
	err := b.Open(ctx)
	if err != nil {
		return err
	}
	b.project, err = b.build.Configure(ctx, log)
	if err != nil {
		return err
	}
	if err := b.findUnusedByGGML(b.project); err != nil {
		return err
	}
	if b.recipe.Configured != nil {
		if err := b.recipe.Configured(b.project, b.Dir, b.Settings); err != nil {
			return err
		}
	}
	b.selection, err = tree.Select(b.recipe, b.Settings, b.project, b.ggml)
	if err != nil {
		return err
	}
	return b.listJobs(ctx)
}

func (b *compilation) listJobs(ctx context.Context) (err error) {
	var headers []string
	if b.recipe.OnGGML != nil {
		headers = []string{filepath.Join(b.ggmlTree(), "include")}
	}
	b.build, err = b.WithKeys(ctx, b.build, headers...)
	if err != nil {
		return err
	}
	lines, err := b.build.CommandLines(ctx, b.targets())
	b.jobs = launcher.Jobs(lines, b.build.Source, b.Dir)
	for i := range b.jobs {
		b.jobs[i].Estimate(b.recipe.MemoryPerJob, b.recipe.Costs)
	}
	return err
}

func (b *compilation) targets() []string {
	if b.recipe.Install != nil {
		// The install needs every target.
		return []string{"all"}
	}
	return b.selection.Targets()
}

func (b *compilation) abi() tree.ABI {
	return tree.ABI{GPUArchs: b.Settings.GPUArchs, MaxName: b.maxName}
}

func (b *compilation) buildPart(ctx context.Context, log *proc.Log) error {
	if err := b.configure(ctx, log); err != nil {
		return err
	}
	schedule := b.Schedule(ctx, b.build, b.jobs)
	if schedule.Duration() >= workspace.LongBuild {
		advice := workspace.Advice{GPUArchs: len(b.Settings.GPUArchs), CanShard: b.recipe.Install == nil}
		advice.Give(log, workspace.DescribeWork(schedule.Misses(), len(schedule.Jobs), schedule.Duration()))
	}
	if err := b.Workspace.Compile(ctx, b.build, b.targets(), schedule, log); err != nil {
		return err
	}
	if err := b.selection.Stage(b.build.Source, b.part(), b.abi()); err != nil {
		return err
	}
	if err := b.checkWebUI(); err != nil {
		return err
	}
	if err := b.collectDebugInfo(ctx, b.project); err != nil {
		return err
	}
	if b.recipe.Install != nil {
		if err := b.install(ctx, b.build, log); err != nil {
			return err
		}
	}
	if err := b.recordUsed(b.project); err != nil {
		return err
	}
	return b.Env.WriteNote(b.Name(), b.Report(log, b.start, b.gpuLanguage())+b.remarks(b.project))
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

func (b *compilation) part() string { return b.Env.Path(plan.Part(b.Name())) }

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
