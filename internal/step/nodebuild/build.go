// Package nodebuild has the step that builds a user's Node-API addon as npm packages.
package nodebuild

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"dagger/kiln/images"
	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/compile/jobs"
	"dagger/kiln/internal/compile/launcher"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/step/treelink"
	"dagger/kiln/internal/step/workspace"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
	"dagger/kiln/internal/target/toolchain"
)

// Build compiles the addon, and writes the packages as a part.
type Build struct {
	Toolchain toolchain.Spec `json:"toolchain"`
	Settings  spec.Settings  `json:"settings"`
	CMakeArgs []string       `json:"cmakeArgs,omitempty"`
}

// Name implements plan.Step. It is also the name of the step's part.
func (b *Build) Name() string { return engine.BindingName + "-node" }

// Needs implements plan.Step.
func (b *Build) Needs() plan.Needs {
	return plan.Needs{
		Inputs:  append(treelink.Inputs(b.Settings.Target), plan.Source(engine.BindingName)),
		Outputs: []string{plan.Part(b.Name())},
		Locks: append(b.Toolchain.Locks(), b.Toolchain.Ref(images.PkgConfig.Name),
			b.Toolchain.Ref(images.Node.Name)),
		Compilers: true,
		Uncached:  b.Settings.DependsOnBuilderCPU(b.CMakeArgs),
		Note:      true,
	}
}

// builder is a Build with everything that it needs looked up.
type builder struct {
	Build
	treelink.Link
	node      string
	installed []toolchain.Packages
}

func (b *Build) locate(ctx context.Context, env plan.Env) (*builder, error) {
	w, err := workspace.Locate(ctx, env, b.Toolchain, b.Name(), jobs.GiB)
	if err != nil {
		return nil, err
	}
	installed, err := b.Toolchain.Find(env.Cache, images.PkgConfig.Name, images.Node.Name)
	if err != nil {
		return nil, err
	}
	link := treelink.Link{Workspace: w, Target: b.Settings.Target, PkgConfig: installed[0].Prefix}
	return &builder{Build: *b, Link: link, node: installed[1].Prefix, installed: installed}, nil
}

// Commands implements plan.Step.
func (b *Build) Commands(ctx context.Context, dry *plan.DryRun) (plan.Script, error) {
	script := plan.Script{Comment: "copy the tree, configure and compile, and write the npm packages"}
	located, err := b.locate(ctx, dry.Env)
	if err != nil {
		return script, err
	}
	build := located.cmake()
	script.Commands = append(workspace.InstallCommands(append(located.Tools.Missing(), located.installed...)),
		build.ConfigureCommand(), build.CompileCommand(nil, located.Jobs))
	return script, nil
}

// Run implements plan.Step.
func (b *Build) Run(ctx context.Context, env plan.Env, log *proc.Log) error {
	located, err := b.locate(ctx, env)
	if err != nil {
		return err
	}
	return located.Close(located.build(ctx, log))
}

func (b *builder) source() string { return b.Env.Path(plan.Source(engine.BindingName)) }

func (b *builder) headers() string { return filepath.Join(b.node, "include", "node") }

// importLibrary is empty except on Windows.
func (b *builder) importLibrary() string {
	if name := b.Target.Platform().OS.ImportLibrary; name != nil {
		return filepath.Join(b.Dir, name("node"))
	}
	return ""
}

func (b *builder) environment() []string {
	env := append(b.WithTree(b.Environment("")), workspace.Offline...)
	env = append(env, "PATH="+proc.Lookup(env, "PATH")+":"+filepath.Join(b.node, "bin"))
	env = treelink.WithFlags(env, "CFLAGS", string(b.Settings.Wheels.CFlags))
	env = treelink.WithFlags(env, "CXXFLAGS", string(b.Settings.Wheels.CXXFlags))
	return treelink.WithFlags(env, "LDFLAGS", b.LinkerFlags())
}

// cmake sets the variables of cmake-js, for which addons are written.
func (b *builder) cmake() cmake.Build {
	return cmake.Build{
		CMake: b.Tools.CMake, Ninja: b.Tools.Ninja, Source: b.source(), Dir: b.Dir, Env: b.environment(),
		Options: slices.Concat(b.CMakeOptions(), launcher.Options(b.Env.Self), []string{
			"-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_POLICY_VERSION_MINIMUM=3.5", "-DCMAKE_POSITION_INDEPENDENT_CODE=ON",
			cmake.List("CMAKE_JS_INC", b.headers()), "-DCMAKE_JS_LIB=" + b.importLibrary(), "-DCMAKE_JS_SRC=",
			"-DCMAKE_JS_VERSION=7.3.0", "-DNODE_RUNTIME=node",
		}),
		UserOptions: b.CMakeArgs,
	}
}

func (b *builder) build(ctx context.Context, log *proc.Log) error {
	if err := toolchain.Install(ctx, append(b.Tools.Missing(), b.installed...), b.Env.Cache, log); err != nil {
		return err
	}
	start := time.Now()
	if err := b.Open(ctx); err != nil {
		return err
	}
	if err := b.Prepare(ctx, libraries); err != nil {
		return err
	}
	if err := b.writeImportLibrary(ctx); err != nil {
		return err
	}
	build := b.cmake()
	project, err := build.Configure(ctx, log)
	if err != nil {
		return err
	}
	addon, err := findAddon(project)
	if err != nil {
		return err
	}
	if build, err = b.WithKeys(ctx, build); err != nil {
		return err
	}
	if err := build.Compile(ctx, []string{addon.Name}, b.Jobs, log); err != nil {
		return err
	}
	if err := b.writePackages(ctx, addon); err != nil {
		return err
	}
	if err := b.Env.WriteNote(b.Name(), b.Report(log, start, "")+workspace.UnusedLine(project.Unused)); err != nil {
		return err
	}
	record, err := b.Describe(ctx, b.installed...)
	if err != nil {
		return err
	}
	return workspace.WriteToolchain(b.Env, b.Name(), record)
}

var apiFunction = regexp.MustCompile(`NAPI_CDECL\s+((?:napi|node_api)_\w+)\s*\(`)

// writeImportLibrary stands in for the node.lib of a Node.js for Windows. It has only Node-API.
func (b *builder) writeImportLibrary(ctx context.Context) error {
	if b.importLibrary() == "" {
		return nil
	}
	var functions binary.Set
	for _, header := range []string{"js_native_api.h", "node_api.h"} {
		text, err := os.ReadFile(filepath.Join(b.headers(), header))
		if err != nil {
			return err
		}
		for _, match := range apiFunction.FindAllSubmatch(text, -1) {
			functions.Add(string(match[1]))
		}
	}
	list := b.importLibrary() + ".def"
	if err := files.Write(list, []byte("EXPORTS\n"+strings.Join(functions, "\n")+"\n")); err != nil {
		return err
	}
	_, err := b.Tools.Binutil(ctx, "dlltool", "-m", "i386:x86-64", "-D", "node.exe", "-d", list, "-l",
		b.importLibrary())
	return err
}
