package stage

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dagger/kiln/internal/files"
	"dagger/kiln/internal/jobs"
	"dagger/kiln/internal/launcher"
	"dagger/kiln/internal/proc"
	"dagger/kiln/internal/recipe"
	"dagger/kiln/internal/source"
	"dagger/kiln/internal/target"
	"dagger/kiln/internal/toolchain"
	"dagger/kiln/internal/tree"
)

// Compile builds ggml, an engine on ggml's part, or rocSHMEM, and stages the result as a part.
type Compile struct {
	Engine    string          `json:"engine"`
	Toolchain toolchain.Spec  `json:"toolchain"`
	Settings  recipe.Settings `json:"settings"`
	CMakeArgs []string        `json:"cmakeArgs,omitempty"`
	// SideBySide says that other engines build at the same time.
	SideBySide bool `json:"sideBySide,omitempty"`
}

// compilation is a Compile with all that it needs looked up.
type compilation struct {
	Compile
	workshop
	recipe  *recipe.Recipe
	origin  source.Origin
	ggml    tree.Part
	maxName int
}

func (c *Compile) locate(ctx context.Context, env Env) (*compilation, error) {
	tools, err := c.Toolchain.Locate(ctx, env.Cache)
	r := recipe.Get(c.Engine)
	return &compilation{Compile: *c, recipe: r, workshop: workshop{
		env: env, spec: c.Toolchain, tools: tools, dir: env.path("build", c.Engine), sideBySide: c.SideBySide,
		jobs: cmp.Or(env.Jobs, jobs.Count(r.MemoryPerJob(c.Settings))),
		// Not for the engines, which can pass their commit to every file.
		depend: r == recipe.GGML && !slices.ContainsFunc(c.CMakeArgs, launcher.NamesOutsidePath),
	}}, err
}

func (c *Compile) run(ctx context.Context, env Env, log *proc.Log) error {
	b, err := c.locate(ctx, env)
	if err != nil {
		return err
	}
	if err := toolchain.Install(ctx, b.tools.Missing(), env.Cache, log); err != nil {
		return err
	}
	if err := b.prepare(ctx); err != nil {
		return err
	}
	// The build directory is no output, and would fill Dagger's cache.
	return errors.Join(b.explain(b.build(ctx, log)), os.RemoveAll(b.dir))
}

// prepare reads what the earlier stages found, and makes the private source ready to configure.
func (b *compilation) prepare(ctx context.Context) (err error) {
	switch b.recipe {
	case recipe.GGML:
		err = b.prepareGGML(ctx)
	case recipe.ROCSHMEM:
		err = b.settleArchs(ctx)
	default:
		err = b.prepareEngine()
	}
	if err != nil || b.recipe.Prepare == nil {
		return err
	}
	return b.recipe.Prepare(b.source(), b.Settings)
}

func (b *compilation) prepareGGML(ctx context.Context) error {
	if err := b.settleArchs(ctx); err != nil {
		return err
	}
	// The file is there only if an engine needs a length of its own.
	length, err := files.ReadJSON[int](b.env.path(MaxName, maxNameFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	b.maxName, err = recipe.FixMaxName(b.source(), length)
	return err
}

func (b *compilation) prepareEngine() (err error) {
	if b.origin, err = ReadOrigin(b.env, b.Engine); err != nil {
		return err
	}
	if b.ggml, err = tree.ReadPart(b.env.path(Part(recipe.GGML.Name))); err != nil {
		return err
	}
	b.Settings.GPUArchs, b.maxName = b.ggml.GPUArchs, b.ggml.MaxName
	if !b.recipe.ReadsGGMLSource {
		return nil
	}
	own := filepath.Join(b.source(), "ggml")
	if err := os.RemoveAll(own); err != nil {
		return err
	}
	if _, err := source.Snapshot(b.env.path(GGMLSource), own, source.FirstIgnored); err != nil {
		return err
	}
	return files.Copy(filepath.Join(own, recipe.GGMLHeader), os.DirFS(b.ggmlTree()), recipe.GGMLHeader)
}

// gpuLanguage says what ggml's .cu files are compiled as.
func (b *compilation) gpuLanguage() string {
	var languages []string
	if b.Settings.Has(target.CUDA) {
		languages = append(languages, "CUDA")
	}
	if b.Settings.Has(target.ROCm) {
		languages = append(languages, "HIP")
	}
	return strings.Join(languages, " and ")
}

func (b *compilation) build(ctx context.Context, log *proc.Log) error {
	start, build := time.Now(), b.cmake()
	if err := b.open(ctx); err != nil {
		return err
	}
	project, err := build.Configure(ctx, log)
	if err != nil {
		return err
	}
	if b.recipe.Configured != nil {
		if err := b.recipe.Configured(project, b.dir, b.Settings); err != nil {
			return err
		}
	}
	selection, err := tree.Select(b.recipe, b.Settings, project, b.ggml)
	if err != nil {
		return err
	}
	var headers []string
	if slices.Contains(recipe.Engines, b.recipe) {
		headers = []string{filepath.Join(b.ggmlTree(), "include")}
	}
	if build, err = b.keyed(ctx, build, headers...); err != nil {
		return err
	}
	log.Printf("compiling, %d at a time", b.jobs)
	targets := selection.Targets()
	if b.recipe == recipe.ROCSHMEM {
		targets = nil // its install needs them all
	}
	if err := build.Compile(ctx, targets, b.jobs, log); err != nil {
		return err
	}
	if err := selection.Stage(build.Source, b.env.path(Part(b.Engine)), tree.ABI{GPUArchs: b.Settings.GPUArchs, MaxName: b.maxName}); err != nil {
		return err
	}
	if b.recipe == recipe.ROCSHMEM {
		if err := b.installROCSHMEM(ctx, build, log); err != nil {
			return err
		}
	}
	if err := b.recordUsed(project); err != nil {
		return err
	}
	return b.report(log, start, b.gpuLanguage())
}
