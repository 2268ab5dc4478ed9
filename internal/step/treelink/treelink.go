// Package treelink has what the builds of all bindings share: it shows a tree to their compilers, and puts the tree's
// libraries and licences into their packages.
package treelink

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/output/pack"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/step/workspace"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
	"dagger/kiln/internal/target/backend"
	"dagger/kiln/internal/target/platform"
)

// Link is one step's use of the user's tree.
type Link struct {
	workspace.Workspace
	Target spec.Target
	// PkgConfig is the directory in which the lock of that name is installed.
	PkgConfig string
}

// Inputs lists what a step that uses a Link reads.
func Inputs(target spec.Target) []string {
	inputs := []string{plan.UserInput(spec.TreeInput)}
	if target.AppleSDK {
		inputs = append(inputs, plan.UserInput(spec.MacOSSDKInput))
	}
	return inputs
}

// Tree is the step's copy of the tree, whose path is the same for every user.
func (l Link) Tree() string { return filepath.Join(l.Dir, "kiln-tree") }

func (l Link) flagsFile() string { return filepath.Join(l.Dir, "kiln-link.rsp") }

func (l Link) runtimeDir() string { return filepath.Join(l.Dir, "kiln-runtime") }

func (l Link) programs() string { return filepath.Join(l.Dir, "kiln-bin") }

// LibrariesDir names the directory in which a package's binary finds the tree's libraries. Windows looks only beside
// the binary.
func (l Link) LibrariesDir(project string) string {
	if l.Target.Platform().OS.ImportLibrary != nil {
		return "."
	}
	return project + ".libs"
}

// Prepare copies and checks the tree. Every link will get the flags, and look for libraries in LibrariesDir.
func (l Link) Prepare(ctx context.Context, project string, flags ...string) error {
	if err := l.copyTree(ctx); err != nil {
		return err
	}
	if l.Tools.Runtime != "" {
		flags = append(flags, "-L"+l.runtimeDir())
		if err := l.Tools.WriteOldRuntime(ctx, l.runtimeDir()); err != nil {
			return err
		}
	}
	flags = append(flags, "-L"+filepath.Join(l.Tree(), "lib"))
	if l.Target.Has(backend.CUDA) {
		libraries := filepath.Join(l.Tools.CUDARoot(), l.Target.Platform().CUDALibraries)
		flags = append(flags, "-L"+libraries, "-L"+filepath.Join(libraries, "stubs"))
	}
	if runPath := l.Target.Platform().OS.RunPath; len(runPath) > 0 {
		flags = append(flags, "-Wl,-rpath,"+runPath[0]+"/"+l.LibrariesDir(project))
	}
	if l.Target.UsesSDK() {
		// The interpreter's symbols are found as it loads the module. -S leaves out the paths of the objects.
		flags = append(flags, "-Wl,-undefined,dynamic_lookup", "-Wl,-S")
	}
	pkgconf := filepath.Join(l.PkgConfig, "bin", "pkgconf")
	// No build system quotes $ORIGIN as another one does, and a response file needs no quotes for it.
	return errors.Join(files.Write(l.flagsFile(), []byte(shellquote.Join(flags...)+"\n")),
		files.Symlink(pkgconf, filepath.Join(l.programs(), "pkg-config")))
}

func (l Link) copyTree(ctx context.Context) error {
	if err := files.CopyAll(l.Tree(), os.DirFS(l.Env.Path(plan.UserInput(spec.TreeInput)))); err != nil {
		return err
	}
	m, err := manifest.Read(l.Tree())
	if err != nil {
		return err
	}
	if files.Exists(os.DirFS(l.Tree()), manifest.SubsetPath) {
		return errors.New("--tree is an unpacked package with only some of its files: give the whole tree")
	}
	_, differences, err := manifest.Actual(ctx, l.Tree(), m)
	if len(differences) > 0 {
		return fmt.Errorf("--tree has changed since its build (%s): build it again", differences[0])
	}
	return err
}

// LinkerFlags is quoted for a shell.
func (l Link) LinkerFlags() string { return shellquote.Join("@" + l.flagsFile()) }

// WithTree adds to a build's environment what pkg-config and the compilers need besides LinkerFlags.
func (l Link) WithTree(env []string) []string {
	env = append(env,
		"PATH="+l.programs()+":"+proc.Lookup(env, "PATH"),
		"PKG_CONFIG_LIBDIR="+filepath.Join(l.Tree(), "lib", "pkgconfig"),
		"CPPFLAGS="+shellquote.Join("-I"+filepath.Join(l.Tree(), "include")))
	if l.Target.AppleSDK {
		env = append(env, "SDKROOT="+l.SDK())
	}
	return env
}

// CMakeOptions describe the toolchain and the tree. CMake also searches the roots.
func (l Link) CMakeOptions(roots ...string) []string {
	options := slices.Concat(l.Tools.Options, l.Target.Platform().OS.CMakeOptions, []string{
		cmake.List("CMAKE_C_COMPILER", l.Tools.CC), cmake.List("CMAKE_CXX_COMPILER", l.Tools.CXX),
		cmake.List("CMAKE_PREFIX_PATH", slices.Concat([]string{l.Tree()}, l.Tools.Prefixes, roots)...),
		"-DCMAKE_BUILD_WITH_INSTALL_RPATH=ON", "-DFETCHCONTENT_FULLY_DISCONNECTED=ON",
	})
	if !l.Target.AppleSDK {
		return append(options, l.FindOptions(roots...)...)
	}
	options = append(options, cmake.List("CMAKE_OSX_SYSROOT", l.SDK()))
	return append(options, l.FindOptions(append(roots, l.SDK())...)...)
}

// OpenTree returns the step's tree, to which it first adds the compiler's libraries that the package in dir loads. A
// static tree has none of those.
func (l Link) OpenTree(ctx context.Context, dir string) (pack.Tree, error) {
	m, err := manifest.Read(l.Tree())
	if err != nil {
		return pack.Tree{}, err
	}
	artifact, err := registry.Artifact(m)
	if err != nil {
		return pack.Tree{}, err
	}
	t := pack.Tree{Dir: l.Tree(), Manifest: m, Promises: artifact.Promises()}
	if l.Target.Platform().OS.ABI != platform.ABIGlibc {
		return t, nil
	}
	binaries, err := binary.ReadAll(ctx, dir, nil)
	if err != nil {
		return t, err
	}
	var paths []string
	for _, file := range binaries {
		if !file.Archive {
			paths = append(paths, filepath.Join(dir, file.Name))
		}
	}
	for _, bundle := range l.Bundles(ctx, l.Target, false) {
		if err := bundle.AddFor(l.Tree(), paths); err != nil {
			return t, err
		}
	}
	return t, nil
}

// CopyLicences copies the licences of the tree, and of what OpenTree has added.
func (l Link) CopyLicences(dst string) error {
	licences := os.DirFS(filepath.Join(l.Tree(), "share", "licenses"))
	if !files.Exists(licences, ".") {
		return nil
	}
	names, err := files.List(licences)
	for _, name := range names {
		// A project's own copy stays.
		if !files.Exists(os.DirFS(dst), name) {
			err = errors.Join(err, files.Copy(filepath.Join(dst, name), licences, name))
		}
	}
	return err
}

// WithFlags puts flags in front of a variable's value.
func WithFlags(env []string, variable, flags string) []string {
	return append(env, variable+"="+strings.TrimSpace(flags+" "+proc.Lookup(env, variable)))
}
