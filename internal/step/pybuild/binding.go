package pybuild

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/kballard/go-shellquote"

	"dagger/kiln/images"
	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/compile/launcher"
	"dagger/kiln/internal/compile/python"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/output/wheel"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/step/treelink"
	"dagger/kiln/internal/target/platform"
)

// This file has what differs for a user's binding, which is built with its tree's toolchain.

func (b *Build) isBinding() bool { return b.Engine == engine.BindingName }

func (b *Build) isForWindows() bool { return b.Settings.Platform().OS.ABI == platform.ABIWindows }

// targetPython is the lock with the target's Python.h.
func (b *Build) targetPython() images.Toolchain {
	return b.python().Headers(b.Settings.Platform().CondaPython)
}

func (b *Build) bindingLocks() []images.Toolchain {
	locks := []images.Toolchain{b.python().Linux(), images.BindingBackends, images.PkgConfig}
	if b.targetPython().Name != locks[0].Name {
		locks = append(locks, b.targetPython())
	}
	return locks
}

func (b *builder) link() treelink.Link {
	pkgConfig := b.packages(images.PkgConfig).Prefix
	return treelink.Link{Workspace: b.Workspace, Target: b.Settings.Target, PkgConfig: pkgConfig}
}

func (b *builder) bindingHeaders() string {
	prefix := b.packages(b.targetPython()).Prefix
	if b.isForWindows() {
		return filepath.Join(prefix, "include")
	}
	return b.venv.Headers(prefix)
}

// importLibraries has the library of the stable ABI first, so that a module which keeps to that ABI needs no other DLL.
// Free-threaded Python has no such ABI.
func (b *builder) importLibraries() []string {
	if !b.isForWindows() {
		return nil
	}
	dir := filepath.Join(b.packages(b.targetPython()).Prefix, "libs")
	own := filepath.Join(dir, "python"+strings.TrimPrefix(b.python().ABI(), "cp")+".lib")
	if b.python().IsFreeThreaded() {
		return []string{own}
	}
	return []string{filepath.Join(dir, "python3.lib"), own}
}

// projectName is needed before the build, which may choose another one.
func (b *builder) projectName() (string, error) {
	project, err := python.ReadProject(os.DirFS(b.Env.Path(plan.Source(b.Engine))), "pyproject.toml")
	if project.Project.Name == "" {
		return engine.BindingName, err
	}
	return wheel.Normalize(project.Project.Name), err
}

// backends is the directory with the build requirements that a Python's own lock lacks.
func (b *builder) backends() string {
	env := python.Env{Python: images.Python{Version: images.BindingBackendsPython}}
	return env.SitePackages(b.packages(images.BindingBackends).Prefix)
}

func (b *builder) prepareBinding(ctx context.Context) error {
	if err := b.venv.AddPath(b.backends()); err != nil {
		return err
	}
	project, err := python.ReadProject(os.DirFS(b.Env.Path(plan.Source(b.Engine))), "pyproject.toml")
	if err != nil {
		return err
	}
	if err := b.venv.CheckInstalled(ctx, project.BuildSystem.Requires); err != nil {
		return err
	}
	name, err := b.projectName()
	if err != nil {
		return err
	}
	return b.link().Prepare(ctx, name, b.importLibraries()...)
}

// bindingEnv is mostly for setuptools, which starts the compilers itself.
func (b *builder) bindingEnv(env []string) []string {
	launched := func(language, compiler string) string {
		return shellquote.Join(b.Env.Self, launcher.Command, language, compiler)
	}
	kind := " -shared"
	if b.Settings.UsesSDK() {
		kind = " -bundle"
	}
	env = append(b.link().WithTree(env),
		"CC="+launched("C", b.Tools.CC), "CXX="+launched("CXX", b.Tools.CXX),
		"LDSHARED="+b.Tools.CC+kind, "LDCXXSHARED="+b.Tools.CXX+kind)
	// With these variables, setuptools drops its own flags.
	flags := "-O2 -DNDEBUG"
	if b.isForWindows() {
		// pyconfig.h expects MSVC, or a build system that passes these.
		flags += " -DMS_WIN64="
		if b.python().IsFreeThreaded() {
			flags += " -DPy_GIL_DISABLED=1"
		}
	}
	return treelink.WithFlags(treelink.WithFlags(env, "CFLAGS", flags), "CXXFLAGS", flags)
}

// bindingOptions lets FindPython search for the import libraries. Given Python_LIBRARY, it would not find the
// component Development.SABIModule.
func (b *builder) bindingOptions() []string {
	if !b.isForWindows() {
		return b.link().CMakeOptions(b.backends())
	}
	prefix := b.packages(b.targetPython()).Prefix
	libraries := cmake.List("CMAKE_LIBRARY_PATH", filepath.Join(prefix, "libs"))
	return append(b.link().CMakeOptions(b.backends(), prefix), libraries)
}
