package assemble

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/images"
	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/compile/jobs"
	"dagger/kiln/internal/output/audit"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/step/workspace"
	"dagger/kiln/internal/sys/proc"
	"dagger/kiln/internal/target/toolchain"
)

// ConsumerLocks lists the locks that NewConsumer installs.
func ConsumerLocks(spec toolchain.Spec) []string {
	if spec.Pinned() {
		return append(spec.Locks(), spec.Ref(images.PkgConfig.Name))
	}
	return spec.Locks()
}

// NewConsumer prepares a toolchain to link a program against the tree in dir.
func NewConsumer(ctx context.Context, env plan.Env, spec toolchain.Spec, dir string, log *proc.Log) (
	*audit.Consumer, error,
) {
	w, err := consumerWorkspace(ctx, env, spec)
	if err != nil {
		return nil, err
	}
	return newConsumer(ctx, w, dir, "", log)
}

func consumerWorkspace(ctx context.Context, env plan.Env, spec toolchain.Spec) (workspace.Workspace, error) {
	return workspace.Locate(ctx, env, spec, auditDir, jobs.GiB)
}

// newConsumer is NewConsumer with the directory of the user's SDK, which may be empty.
func newConsumer(ctx context.Context, w workspace.Workspace, dir, sdk string, log *proc.Log) (*audit.Consumer, error) {
	tools := w.Tools
	if err := toolchain.Install(ctx, tools.Missing(), w.Env.Cache, log); err != nil {
		return nil, err
	}
	pkgConfig, err := installPkgConfig(ctx, w, log)
	if err != nil {
		return nil, err
	}
	c := &audit.Consumer{Env: w.Environment(""), CC: tools.CCommand()}
	if pkgConfig != "" {
		c.PkgConfig = []string{
			pkgConfig, "--define-variable=cudaroot=" + tools.CUDARoot(), "--define-variable=rocmroot=" + tools.ROCm,
		}
	}
	roots := []string{dir}
	if sdk != "" {
		if err := w.MirrorSDK(); err != nil {
			return nil, err
		}
		c.Env = append(c.Env, "SDKROOT="+sdk)
		roots = append(roots, sdk)
	}
	c.CMake = slices.Concat([]string{
		tools.CMake, "-GNinja", "-DCMAKE_MAKE_PROGRAM=" + tools.Ninja,
		cmake.List("CMAKE_PREFIX_PATH", tools.Prefixes...),
	}, tools.Options, w.FindOptions(roots...))

	// A user's machine would have the backends' libraries installed where the linker and the loader find them.
	var linkerFlags []string
	if w.Spec.MacOSVersion == "" {
		for _, libraries := range tools.LibraryDirs() {
			linkerFlags = append(linkerFlags, "-L"+libraries, "-Wl,-rpath-link,"+libraries)
		}
	}
	c.CC = append(c.CC, linkerFlags...)
	c.Env = append(c.Env, "LDFLAGS="+strings.Join(linkerFlags, " "))
	loaderDirs := append(tools.LibraryDirs(), tools.Runtime, proc.Lookup(c.Env, "LD_LIBRARY_PATH"))
	c.Libraries = strings.Trim(strings.Join(loaderDirs, ":"), ":")
	return c, os.MkdirAll(w.Temp(), 0o755)
}

// installPkgConfig returns the path of pkg-config, or "" for a system toolchain without pkg-config.
func installPkgConfig(ctx context.Context, w workspace.Workspace, log *proc.Log) (string, error) {
	if !w.Spec.Pinned() {
		program, _ := exec.LookPath("pkg-config") // the audit says that it could not try pkg-config
		return program, nil
	}
	sets, err := w.Spec.Find(w.Env.Cache, images.PkgConfig.Name)
	if err != nil {
		return "", err
	}
	return filepath.Join(sets[0].Prefix, "bin", "pkgconf"), toolchain.Install(ctx, sets, w.Env.Cache, log)
}
