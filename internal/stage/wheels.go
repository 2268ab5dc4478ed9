package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dagger/kiln/images"
	"dagger/kiln/internal/ccache"
	"dagger/kiln/internal/cmake"
	"dagger/kiln/internal/files"
	"dagger/kiln/internal/jobs"
	"dagger/kiln/internal/manifest"
	"dagger/kiln/internal/proc"
	"dagger/kiln/internal/python"
	"dagger/kiln/internal/recipe"
	"dagger/kiln/internal/target"
	"dagger/kiln/internal/toolchain"
	"dagger/kiln/internal/tree"
	"dagger/kiln/internal/wheel"
)

// Wheels builds a source's packages for one Python, repairs them, and stages them as a part.
type Wheels struct {
	Engine    string         `json:"engine"`
	Toolchain toolchain.Spec `json:"toolchain"`
	// Settings name the one Python.
	Settings  recipe.Settings `json:"settings"`
	CMakeArgs []string        `json:"cmakeArgs,omitempty"`
	// Pins, if set, name the version of each package that pip installs for the build.
	Pins []string `json:"pins,omitempty"`
	// SideBySide says that the wheels of other Pythons are built at the same time.
	SideBySide bool `json:"sideBySide,omitempty"`
}

// Name is that of its stage and its part.
func (w *Wheels) Name() string { return w.Engine + "-" + w.Settings.Wheels.Pythons[0] }

// Cross reports whether it builds for macOS on Linux.
func (w *Wheels) Cross() bool { return w.Settings.Platform == target.MacOS && w.Toolchain.Pinned() }

func (w *Wheels) onMac() bool { return w.Settings.Platform == target.MacOS && !w.Cross() }

func (w *Wheels) python() images.Python {
	found, _ := images.FindPython(w.Settings.Wheels.Pythons[0]) // the request has checked it
	return found
}

// kit lists the locks that it needs beside the toolchain's, the Python that runs the build first.
func (w *Wheels) kit() []images.Toolchain {
	switch {
	case w.onMac():
		return []images.Toolchain{w.python().MacOS(), images.MacOSWheelTools, images.MacOSOpenMP}
	case w.Cross() && w.Settings.AppleSDK:
		return []images.Toolchain{w.python().Linux(), images.WheelTools, images.MacOSOpenMP, w.python().MacOS()}
	case w.Cross():
		return []images.Toolchain{w.python().Linux(), images.WheelTools, images.MacOSOpenMP, w.python().MacOS(), images.MacOSHeaders, images.MacOSLibCXX}
	case w.Toolchain.Name == toolchain.None:
		return []images.Toolchain{w.python().Linux()}
	}
	kit := []images.Toolchain{w.python().Linux(), images.WheelTools}
	if w.Settings.Wheels.Profile == recipe.ProfileCPU {
		kit = append(kit, images.SGLangRuntime)
	}
	if w.manylinux() {
		kit = append(kit, images.Manylinux)
	}
	return kit
}

func (w *Wheels) kitNames() (names []string) {
	for _, lock := range w.kit() {
		names = append(names, lock.Name)
	}
	return names
}

// wheelBuild is a Wheels with all that it needs looked up.
type wheelBuild struct {
	Wheels
	workshop
	venv python.Env
	// installed holds the kit, and then what is solved for this build alone.
	installed []toolchain.Packages
	// torchPrefix has the CMake package of the torch that is built against, and torchVersion is that torch's.
	torchPrefix, torchVersion string
	// torchFromConda says that this torch is conda-forge's. If it is not, fromPip lists it and its dependencies.
	torchFromConda bool
	fromPip        []python.Installed
	// keyEnv is what workshop.keys returned.
	keyEnv []string
}

func (w *Wheels) locate(ctx context.Context, env Env) (*wheelBuild, error) {
	tools, toolsErr := w.Toolchain.Locate(ctx, env.Cache)
	installed, err := w.Toolchain.Find(env.Cache, w.kitNames()...)
	b := &wheelBuild{Wheels: *w, installed: installed, workshop: workshop{
		env: env, spec: w.Toolchain, tools: tools, dir: env.path("build", w.Name()), sideBySide: w.SideBySide,
		jobs: cmp.Or(env.Jobs, jobs.Count(recipe.Get(w.Engine).MemoryPerJob(w.Settings))),
	}}
	b.venv = python.Env{Python: w.python(), Dir: b.in("venv")}
	return b, errors.Join(toolsErr, err)
}

func (b *wheelBuild) in(elem ...string) string {
	return filepath.Join(b.dir, filepath.Join(elem...))
}

func (b *wheelBuild) out() string { return tree.PartTree(b.env.path(Part(b.Name()))) }

// packages returns one of the kit's locks.
func (b *wheelBuild) packages(lock images.Toolchain) toolchain.Packages {
	return b.installed[slices.Index(b.kitNames(), lock.Name)]
}

func (w *Wheels) run(ctx context.Context, env Env, log *proc.Log) error {
	b, err := w.locate(ctx, env)
	if err != nil {
		return err
	}
	return errors.Join(b.explain(b.buildAll(ctx, log)), os.RemoveAll(b.dir))
}

func (b *wheelBuild) buildAll(ctx context.Context, log *proc.Log) error {
	origin, err := ReadOrigin(b.env, b.Engine)
	if err != nil {
		return err
	}
	source := os.DirFS(b.env.path(Source(b.Engine)))
	packages, err := recipe.Get(b.Engine).Packages(source, b.Settings, origin)
	if err != nil {
		return err
	}
	if err := b.prepare(ctx, packages, log); err != nil {
		return err
	}
	if err := b.open(ctx); err != nil {
		return err
	}
	start := time.Now()
	// Both build backends write into the source, which the other Pythons read too.
	if err := files.CopyAll(b.in("src"), source); err != nil {
		return err
	}
	cmakeTexts, err := cmakeFiles(b.in("src"))
	if err != nil {
		return err
	}
	// The build backend configures and compiles in one run, so the CMake files stand in for the headers that they generate.
	names := ccache.NewNames()
	names.Add(append(cmakeTexts, b.torchVersion)...)
	userArguments := slices.Concat(b.CMakeArgs, b.Settings.Wheels.CFlags, b.Settings.Wheels.CXXFlags)
	if b.keyEnv, err = b.keys(ctx, names, userArguments, b.in("src")); err != nil {
		return err
	}
	var requirements []string
	for _, p := range packages {
		built, err := b.build(ctx, p, log)
		if err != nil {
			return err
		}
		requirements = append(requirements, requirement(built.Name, p.Extra))
	}
	if err := b.report(log, start, "GPU"); err != nil {
		return err
	}
	if err := addUnused(b.env, log.Label(), unmentioned(b.CMakeArgs, cmakeTexts)); err != nil {
		return err
	}
	if b.Engine == recipe.SGLang.Name {
		if err := b.addSGLangFiles(requirements); err != nil {
			return err
		}
	}
	var host []toolchain.Packages
	if b.Cross() {
		if host, err = b.spec.Find(b.env.Cache, images.WheelGCC.Name); err != nil {
			return err
		}
	}
	record, err := describe(ctx, b.spec, b.tools, slices.Concat(host, b.installed)...)
	if b.Settings.Wheels.Revision > 0 {
		record.Pip = b.fromPip
	}
	return errors.Join(err, files.WriteJSON(b.env.path(Part(b.Name()), toolchainFile), record))
}

// toolchainFile, beside a part's tree of wheels, holds its manifest.Toolchain.
const toolchainFile = "toolchain.json"

func readToolchain(env Env, part string) (manifest.Toolchain, error) {
	return files.ReadJSON[manifest.Toolchain](env.path(Part(part), toolchainFile))
}

// build takes one package from its source to a repaired wheel in the part.
func (b *wheelBuild) build(ctx context.Context, p recipe.Package, log *proc.Log) (*wheel.Wheel, error) {
	scratch := b.in("wheels", filepath.Base(p.Dir))
	if err := b.edit(p); err != nil {
		return nil, err
	}
	if !p.Pure {
		if err := b.writeSeed(ctx, p); err != nil {
			return nil, err
		}
		log.Printf("compiling, %d at a time", b.jobs)
	}
	if err := cmake.Run(ctx, b.buildCommand(p, scratch), log); err != nil {
		return nil, err
	}
	archive, err := wheel.Only(scratch)
	if err != nil {
		return nil, err
	}
	w, err := wheel.Unpack(ctx, archive, filepath.Join(scratch, "built"))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Base(archive), err)
	}
	if p.Version != "" && w.Version != p.Version || p.Name != "" && w.Project != wheel.Normalize(p.Name) {
		return nil, fmt.Errorf("the source named its wheel %s, and not %s %s: kiln renames no wheel, so change that in the source",
			w.Name, cmp.Or(p.Name, w.Project), p.Version)
	}
	if !p.Pure {
		if w, err = b.repair(ctx, p, w, scratch, log); err != nil {
			return nil, err
		}
	}
	log.Printf("%s", w.Name)
	_, err = w.Pack(ctx, b.out())
	return w, err
}

func (b *wheelBuild) buildCommand(p recipe.Package, dir string) proc.Command {
	return b.venv.BuildCommand(b.in("src", p.Dir), dir, append(b.buildEnv(p), b.keyEnv...))
}

// edit makes the private source that of the package.
func (b *wheelBuild) edit(p recipe.Package) error {
	for to, from := range p.Copies {
		// Removed first, in case it is a link to another file of the source.
		if err := errors.Join(os.RemoveAll(b.in("src", to)), files.Copy(b.in("src", to), os.DirFS(b.in("src")), from)); err != nil {
			return err
		}
	}
	for name, edit := range p.Edits {
		text, err := os.ReadFile(b.in("src", name))
		if err == nil {
			err = files.Write(b.in("src", name), []byte(strings.NewReplacer(edit...).Replace(string(text))))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if p.FilesFromGit {
		if err := python.ListAllFiles(b.in("src", p.Dir)); err != nil {
			return err
		}
	}
	for field, value := range map[string]string{"name": p.Name, "version": p.Version} {
		if value == "" {
			continue
		}
		if err := python.SetField(b.in("src", p.Dir, "pyproject.toml"), field, value); err != nil {
			return err
		}
	}
	return nil
}
