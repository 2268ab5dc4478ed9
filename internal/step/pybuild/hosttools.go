package pybuild

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/images"
	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/compile/jobs"
	"dagger/kiln/internal/compile/launcher"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/step/workspace"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
	"dagger/kiln/internal/target/toolchain"
)

// hostPrograms is the directory of the work directory whose bin/ has what HostTools builds.
const hostPrograms = "host-tools"

// hostCompilers names the lock that compiles those programs.
var hostCompilers = images.WheelGCC.Name

// HostTools builds, for the builder, the programs that a cross build runs.
type HostTools struct {
	Engine string `json:"engine"`
	// Recorded is as in toolchain.Spec.
	Recorded []images.Lock `json:"recorded,omitempty"`
}

// Name implements plan.Step.
func (h *HostTools) Name() string { return hostPrograms }

// Needs implements plan.Step.
func (h *HostTools) Needs() plan.Needs {
	return plan.Needs{
		Inputs:    []string{plan.Source(h.Engine)},
		Outputs:   []string{hostPrograms},
		Locks:     h.toolchain().Locks(),
		Compilers: true,
	}
}

func (h *HostTools) toolchain() toolchain.Spec {
	return toolchain.Spec{Name: hostCompilers, Recorded: h.Recorded}
}

func (h *HostTools) locate(ctx context.Context, env plan.Env) (workspace.Workspace, error) {
	return workspace.Locate(ctx, env, h.toolchain(), hostPrograms, jobs.GiB)
}

// Commands implements plan.Step.
func (h *HostTools) Commands(ctx context.Context, dry *plan.DryRun) (plan.Script, error) {
	script := plan.Script{Comment: "build the programs that the cross build runs"}
	w, err := h.locate(ctx, dry.Env)
	if err != nil {
		return script, err
	}
	script.Commands = workspace.InstallCommands(w.Tools.Missing())
	for _, tool := range registry.Engines.Python(h.Engine).HostTools {
		build := h.cmake(w, tool, tool.Dirs[0])
		script.Commands = append(script.Commands, build.ConfigureCommand(), build.CompileCommand(tool.Programs, w.Jobs))
	}
	return script, nil
}

// Run implements plan.Step.
func (h *HostTools) Run(ctx context.Context, env plan.Env, log *proc.Log) error {
	w, err := h.locate(ctx, env)
	if err != nil {
		return err
	}
	return w.Close(h.buildAll(ctx, w, log))
}

func (h *HostTools) buildAll(ctx context.Context, w workspace.Workspace, log *proc.Log) error {
	if err := toolchain.Install(ctx, w.Tools.Missing(), w.Env.Cache, log); err != nil {
		return err
	}
	if err := w.Open(ctx); err != nil {
		return err
	}
	for _, tool := range registry.Engines.Python(h.Engine).HostTools {
		if err := h.build(ctx, w, tool, log); err != nil {
			return err
		}
	}
	return nil
}

func (h *HostTools) cmake(w workspace.Workspace, tool engine.HostTool, dir string) cmake.Build {
	return cmake.Build{
		CMake:  w.Tools.CMake,
		Ninja:  w.Tools.Ninja,
		Env:    append(w.Environment(""), workspace.Offline...),
		Source: w.Env.Path(plan.Source(h.Engine), dir),
		Dir:    filepath.Join(w.Dir, tool.Programs[0]),
		// kiln's probes are C++.
		Prelude: "enable_language(CXX)\n",
		Options: slices.Concat(tool.Options, w.FindOptions(), launcher.Options(w.Env.Self), []string{
			// The programs run only for moments, so they are not worth optimizing.
			"-DCMAKE_BUILD_TYPE=None",
			// They run in a container that does not have this GCC's libraries.
			"-DCMAKE_EXE_LINKER_FLAGS=-static-libstdc++ -static-libgcc",
			"-DBUILD_SHARED_LIBS=OFF", "-DCMAKE_POLICY_VERSION_MINIMUM=3.5",
		}),
	}
}

func (h *HostTools) build(ctx context.Context, w workspace.Workspace, tool engine.HostTool, log *proc.Log) error {
	source := os.DirFS(w.Env.Path(plan.Source(h.Engine)))
	i := slices.IndexFunc(tool.Dirs, func(dir string) bool { return files.Exists(source, dir+"/CMakeLists.txt") })
	if i < 0 {
		return fmt.Errorf("a cross build needs %s, and there is no CMakeLists.txt in %s: "+
			"give a source with all its submodules", tool.Programs[0], strings.Join(tool.Dirs, " or "))
	}
	build := h.cmake(w, tool, tool.Dirs[i])
	project, err := build.Configure(ctx, log)
	if err != nil {
		return err
	}
	build, err = w.WithKeys(ctx, build)
	if err != nil {
		return err
	}
	isAbsent := func(name string) bool { return project.Target(name) == nil }
	programs := append(slices.DeleteFunc(slices.Clone(tool.Optional), isAbsent), tool.Programs...)
	if err := build.Compile(ctx, programs, w.Jobs, log); err != nil {
		return err
	}
	for _, name := range programs {
		if isAbsent(name) {
			return fmt.Errorf("%s has no program %s: build this version on a Mac", tool.Dirs[i], name)
		}
		dir, file := filepath.Split(project.Target(name).File)
		if err := files.Copy(w.Env.Path(hostPrograms, "bin", name), os.DirFS(dir), file); err != nil {
			return err
		}
	}
	return nil
}
