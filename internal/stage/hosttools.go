package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/images"
	"dagger/kiln/internal/cmake"
	"dagger/kiln/internal/files"
	"dagger/kiln/internal/jobs"
	"dagger/kiln/internal/launcher"
	"dagger/kiln/internal/proc"
	"dagger/kiln/internal/recipe"
	"dagger/kiln/internal/toolchain"
)

// HostPrograms holds, in bin, what HostTools builds.
const HostPrograms = "host-tools"

// HostTools builds, for the builder, the programs that a cross build of PyTorch runs.
type HostTools struct {
	// Recorded is as in toolchain.Spec.
	Recorded []images.Lock `json:"recorded,omitempty"`
}

func (h HostTools) toolchain() toolchain.Spec {
	return toolchain.Spec{Name: images.WheelGCC.Name, Recorded: h.Recorded}
}

func (h HostTools) locate(ctx context.Context, env Env) (workshop, error) {
	tools, err := h.toolchain().Locate(ctx, env.Cache)
	return workshop{env: env, spec: h.toolchain(), tools: tools, dir: env.path("build", HostPrograms), jobs: cmp.Or(env.Jobs, jobs.Count(jobs.GiB))}, err
}

func (h HostTools) run(ctx context.Context, env Env, log *proc.Log) error {
	w, err := h.locate(ctx, env)
	if err == nil {
		err = errors.Join(toolchain.Install(ctx, w.tools.Missing(), env.Cache, log), os.MkdirAll(w.temp(), 0o755))
	}
	for i := 0; i < len(recipe.PyTorchHostTools) && err == nil; i++ {
		err = buildHostTool(ctx, w, recipe.PyTorchHostTools[i], log)
	}
	return errors.Join(w.explain(err), os.RemoveAll(w.dir))
}

func hostBuild(w workshop, tool recipe.HostTool, dir string) cmake.Build {
	return cmake.Build{
		CMake: w.tools.CMake, Ninja: w.tools.Ninja, Env: append(w.environment(""), offline...),
		Source: w.env.path(Source(recipe.PyTorch.Name), dir), Dir: filepath.Join(w.dir, tool.Programs[0]),
		// kiln's probes are C++.
		Prelude: "enable_language(CXX)\n",
		Options: slices.Concat(tool.Options, w.findOptions(), launcher.Options(w.env.Self), []string{
			// They run for moments, so they are not worth optimizing, and in a container that does not have this GCC.
			"-DCMAKE_BUILD_TYPE=None", "-DCMAKE_EXE_LINKER_FLAGS=-static-libstdc++ -static-libgcc",
			"-DBUILD_SHARED_LIBS=OFF", "-DCMAKE_POLICY_VERSION_MINIMUM=3.5",
		}),
	}
}

func buildHostTool(ctx context.Context, w workshop, tool recipe.HostTool, log *proc.Log) error {
	source := os.DirFS(w.env.path(Source(recipe.PyTorch.Name)))
	i := slices.IndexFunc(tool.Dirs, func(dir string) bool { return files.Exists(source, dir+"/CMakeLists.txt") })
	if i < 0 {
		return fmt.Errorf("a cross build needs %s, and there is no CMakeLists.txt in %s: give a source with all its submodules",
			tool.Programs[0], strings.Join(tool.Dirs, " or "))
	}
	build := hostBuild(w, tool, tool.Dirs[i])
	project, err := build.Configure(ctx, log)
	if err != nil {
		return err
	}
	if build, err = w.keyed(ctx, build); err != nil {
		return err
	}
	programs := slices.DeleteFunc(slices.Clone(tool.Optional), func(name string) bool { return project.Target(name) == nil })
	programs = append(programs, tool.Programs...)
	if err := build.Compile(ctx, programs, w.jobs, log); err != nil {
		return err
	}
	for _, name := range programs {
		built := project.Target(name)
		if built == nil {
			return fmt.Errorf("%s has no program %s: build this version on a Mac", tool.Dirs[i], name)
		}
		if err := files.Copy(w.env.path(HostPrograms, "bin", name), os.DirFS(filepath.Dir(built.File)), filepath.Base(built.File)); err != nil {
			return err
		}
	}
	return nil
}
