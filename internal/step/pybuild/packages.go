package pybuild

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

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/compile/jobs"
	"dagger/kiln/internal/compile/python"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/output/wheel"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/step/checkout"
	"dagger/kiln/internal/step/workspace"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
	"dagger/kiln/internal/target/toolchain"
)

// gpuLanguage is the summary's name for a wheel's GPU sources.
const gpuLanguage = "GPU"

// staged describes the builder's private copy of the source.
type staged struct {
	packages   []engine.Package
	cmakeTexts []string
	// start is when the tools were installed.
	start time.Time
}

// stage installs the tools and copies the source.
func (b *builder) stage(ctx context.Context, log *proc.Log) (staged, error) {
	origin, err := checkout.ReadOrigin(b.Env, b.Engine)
	if err != nil {
		return staged{}, err
	}
	source := os.DirFS(b.Env.Path(plan.Source(b.Engine)))
	packages, err := b.recipe().Packages(source, b.Settings, origin)
	if err != nil {
		return staged{}, err
	}
	if err := b.prepare(ctx, packages, log); err != nil {
		return staged{}, err
	}
	start := time.Now()
	// The build backends write into the source, which the other Pythons' steps read too.
	if err := files.CopyAll(b.in("src"), source); err != nil {
		return staged{}, err
	}
	if err := levelHeaderTimes(b.in("src")); err != nil {
		return staged{}, err
	}
	cmakeTexts, err := readCMakeFiles(b.in("src"))
	if err != nil {
		return staged{}, err
	}
	return staged{packages, cmakeTexts, start}, b.setKeys(ctx, cmakeTexts)
}

// levelHeaderTimes gives all headers one modification time. For #pragma once, GCC takes two equal headers for the same
// file only if their times are in the same second. PyTorch has such a pair, python_stub.h, so the speed of the copy
// would decide the preprocessor's output, and with it ccache's key.
func levelHeaderTimes(source string) error {
	fixed := time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)
	return filepath.WalkDir(source, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !ccache.IsHeader(path) {
			return err
		}
		return os.Chtimes(path, fixed, fixed)
	})
}

func (b *builder) buildAll(ctx context.Context, log *proc.Log) error {
	source, err := b.stage(ctx, log)
	if err != nil {
		return err
	}
	var requirements []string
	for _, p := range source.packages {
		built, err := b.build(ctx, p, log)
		if err != nil {
			return err
		}
		requirements = append(requirements, python.Requirement(built.Project, p.Extra, built.Version))
	}
	note := b.Report(log, source.start, gpuLanguage) + workspace.UnusedLine(unmentioned(b.CMakeArgs, source.cmakeTexts))
	if err := b.Env.WriteNote(b.Name(), note); err != nil {
		return err
	}
	if err := b.addFiles(requirements); err != nil {
		return err
	}
	return b.recordToolchain(ctx)
}

// setKeys hashes the CMake files instead of the headers that they generate, because a build backend configures and
// compiles in one run.
func (b *builder) setKeys(ctx context.Context, cmakeTexts []string) error {
	names := ccache.NewNames()
	names.Add(append(cmakeTexts, b.torch.version)...)
	dirs := []string{b.in("src")}
	if b.isBinding() {
		dirs = append(dirs, b.link().Tree())
	}
	var err error
	b.keyEnv, err = b.Keys(ctx, names, b.Settings.UserArguments(b.CMakeArgs), dirs)
	return err
}

func readCMakeFiles(source string) ([]string, error) {
	var texts []string
	err := filepath.WalkDir(source, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		isCMake := entry.Name() == "CMakeLists.txt" || filepath.Ext(path) == ".cmake"
		if !isCMake || !entry.Type().IsRegular() {
			return nil
		}
		text, err := os.ReadFile(path)
		texts = append(texts, string(text))
		return err
	})
	return texts, err
}

// unmentioned lists the variables of --cmake-args that no CMake file names. CMake gets the variables in a file, and so
// reports none of them as unused.
func unmentioned(cmakeArgs, cmakeTexts []string) []string {
	return slices.DeleteFunc(cmake.DefinedNames(cmakeArgs), func(name string) bool {
		isForCMake := strings.HasPrefix(name, "CMAKE_") || strings.HasSuffix(name, "_DIR") ||
			strings.HasSuffix(name, "_ROOT")
		mentions := func(text string) bool { return strings.Contains(text, name) }
		return isForCMake || slices.ContainsFunc(cmakeTexts, mentions)
	})
}

func (b *builder) addFiles(requirements []string) error {
	if b.recipe().AddFiles == nil {
		return nil
	}
	built := engine.BuiltWheels{
		Dir: b.out(), Settings: b.Settings, Requirements: requirements, TorchVersion: b.torch.version,
	}
	for _, lock := range b.recipeLocks() {
		built.Locks = append(built.Locks, b.packages(lock))
	}
	return b.recipe().AddFiles(built)
}

func (b *builder) recordToolchain(ctx context.Context) error {
	var host []toolchain.Packages
	if b.IsCross() {
		var err error
		host, err = b.Spec.Find(b.Env.Cache, hostCompilers)
		if err != nil {
			return err
		}
	}
	record, err := b.Describe(ctx, slices.Concat(host, b.installed)...)
	if err != nil {
		return err
	}
	for _, installed := range b.torch.fromPip {
		record.Pip = append(record.Pip, manifest.PipPackage(installed))
	}
	return workspace.WriteToolchain(b.Env, b.Name(), record)
}

// build takes one package from its source to a repaired wheel in the part.
func (b *builder) build(ctx context.Context, p engine.Package, log *proc.Log) (*wheel.Wheel, error) {
	scratch := b.in("wheels", filepath.Base(p.Dir))
	if err := b.edit(p); err != nil {
		return nil, err
	}
	if !p.Pure {
		if err := b.writeSeed(ctx, p); err != nil {
			return nil, err
		}
	}
	if err := b.runBackend(ctx, p, scratch, log); err != nil {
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
		return nil, fmt.Errorf("the source named its wheel %s, and not %s %s: "+
			"kiln renames no wheel, so change that in the source", w.Name, cmp.Or(p.Name, w.Project), p.Version)
	}
	switch {
	case b.isBinding():
		err = b.finishBinding(ctx, w, log)
	case !p.Pure:
		w, err = b.repair(ctx, p, w, scratch, log)
	}
	if err != nil {
		return nil, err
	}
	log.Printf("%s", w.Name)
	_, err = w.Pack(ctx, b.out())
	return w, err
}

func (b *builder) runBackend(ctx context.Context, p engine.Package, dir string, log *proc.Log) error {
	if p.Pure {
		return cmake.Run(ctx, b.buildCommand(p, dir), log)
	}
	advice := workspace.Advice{GPUArchs: len(b.Settings.GPUArchs), CanShard: b.recipe().CanShard}
	command := b.buildCommand(p, dir)
	build := cmake.Build{Ninja: b.Tools.Ninja, Source: b.in("src"), Dir: b.kernelDir(), Env: command.Env}
	if p.OwnBuildDir {
		build.Dir = b.in("src", p.Dir, "build")
	}
	list := func() []jobs.Job {
		compiles, _ := b.listCompiles(ctx, build) // a backend that builds elsewhere only gets a rougher forecast
		return compiles
	}
	return b.RunBackend(ctx, command, list, advice, log)
}

func (b *builder) buildCommand(p engine.Package, dir string) proc.Command {
	return b.venv.BuildCommand(b.in("src", p.Dir), dir, append(b.buildEnv(p), b.keyEnv...))
}

// edit makes the package's changes to the private source.
func (b *builder) edit(p engine.Package) error {
	for to, from := range p.Copies {
		// The file may be a link to another file of the source, which must stay as it is.
		if err := os.RemoveAll(b.in("src", to)); err != nil {
			return err
		}
		if err := files.Copy(b.in("src", to), os.DirFS(b.in("src")), from); err != nil {
			return err
		}
	}
	pyproject := b.in("src", p.Dir, "pyproject.toml")
	if err := python.MakeUTF8(pyproject); err != nil {
		return err
	}
	for name, replacements := range p.Edits {
		if err := replaceIn(b.in("src", name), replacements); err != nil {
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
		if err := python.SetField(pyproject, field, value); err != nil {
			return err
		}
	}
	return nil
}

// replaceIn skips a file that does not exist.
func replaceIn(path string, replacements []string) error {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return files.Write(path, []byte(strings.NewReplacer(replacements...).Replace(string(text))))
}
