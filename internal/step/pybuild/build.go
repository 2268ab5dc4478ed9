// Package pybuild has the steps that build or download Python wheels.
package pybuild

import (
	"context"
	"path/filepath"
	"slices"

	"dagger/kiln/images"
	"dagger/kiln/internal/compile/python"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/output/tree"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/step/treelink"
	"dagger/kiln/internal/step/workspace"
	"dagger/kiln/internal/sys/proc"
	"dagger/kiln/internal/target/toolchain"
)

// Build builds a source's packages for one Python, repairs the wheels, and writes them as a part.
type Build struct {
	Engine    string         `json:"engine"`
	Toolchain toolchain.Spec `json:"toolchain"`
	// Settings names the one Python.
	Settings  spec.Settings `json:"settings"`
	CMakeArgs []string      `json:"cmakeArgs,omitempty"`
	// UsesIndex says that the build installs or downloads packages that no lock names.
	UsesIndex bool `json:"usesIndex,omitempty"`
	// Pins, if set, names the version of each package that pip installs for the build.
	Pins []string `json:"pins,omitempty"`
	// Parallel says that the wheels of other Pythons are built at the same time.
	Parallel bool `json:"parallel,omitempty"`
}

// Name implements plan.Step. It is also the name of the step's part.
func (b *Build) Name() string { return b.Engine + "-" + b.Settings.Wheels.Pythons[0] }

// Needs implements plan.Step.
func (b *Build) Needs() plan.Needs {
	var extra []string
	for _, name := range b.extraLockNames() {
		extra = append(extra, b.Toolchain.Ref(name))
	}
	needs := plan.Needs{
		Inputs:  []string{plan.Source(b.Engine), plan.Origin(b.Engine)},
		Outputs: []string{plan.Part(b.Name())},
		// The builder's Python is last, because the other Pythons' steps share the locks before it.
		Locks:     slices.Concat(b.Toolchain.Locks(), extra[1:], extra[:1]),
		Index:     b.UsesIndex,
		Compilers: true,
		Uncached:  b.UsesIndex || b.Settings.DependsOnBuilderCPU(b.CMakeArgs),
		Note:      true,
	}
	if b.IsCross() {
		needs.Inputs = append(needs.Inputs, hostPrograms)
	}
	if b.IsCross() && b.Settings.AppleSDK {
		needs.Inputs = append(needs.Inputs, plan.UserInput(spec.MacOSSDKInput))
	}
	if b.isBinding() {
		needs.Inputs = append(needs.Inputs, treelink.Inputs(b.Settings.Target)...)
	}
	if b.Settings.Wheels.HasWheelhouse {
		needs.Inputs = append(needs.Inputs, plan.UserInput(spec.WheelhouseInput))
	}
	return needs
}

// IsCross reports whether the step builds an engine for macOS on Linux.
func (b *Build) IsCross() bool { return b.Settings.UsesSDK() && b.Toolchain.Pinned() && !b.isBinding() }

func (b *Build) isOnMac() bool { return b.Settings.UsesSDK() && !b.Toolchain.Pinned() }

func (b *Build) recipe() *engine.Python { return registry.Engines.Python(b.Engine) }

func (b *Build) python() images.Python {
	found, _ := images.FindPython(b.Settings.Wheels.Pythons[0]) // the resolver has checked the version
	return found
}

// extraLocks lists the locks that the step needs besides the toolchain's. The first is the Python that runs the build,
// and the second has the tools that repair a wheel.
func (b *Build) extraLocks() []images.Toolchain {
	switch {
	case b.isBinding():
		return b.bindingLocks()
	case b.isOnMac():
		return []images.Toolchain{b.python().MacOS(), images.MacOSWheelTools, images.MacOSOpenMP}
	case b.Toolchain.Name == toolchain.None:
		return []images.Toolchain{b.python().Linux()}
	}
	locks := []images.Toolchain{b.python().Linux(), images.WheelTools}
	if b.IsCross() {
		locks = append(locks, images.MacOSOpenMP, b.python().MacOS())
	}
	if b.IsCross() && !b.Settings.AppleSDK {
		locks = append(locks, images.MacOSHeaders, images.MacOSLibCXX)
	}
	locks = append(locks, b.recipeLocks()...)
	if b.isManylinux() {
		locks = append(locks, images.Manylinux)
	}
	return locks
}

func (b *Build) recipeLocks() []images.Toolchain {
	if b.recipe().Locks == nil {
		return nil
	}
	return b.recipe().Locks(b.Settings)
}

func (b *Build) extraLockNames() []string {
	var names []string
	for _, lock := range b.extraLocks() {
		names = append(names, lock.Name)
	}
	return names
}

// builder is a Build with everything that it needs looked up.
type builder struct {
	Build
	workspace.Workspace
	venv python.Env
	// installed has extraLocks, and then the packages that were solved for this build alone.
	installed []toolchain.Packages
	// torch is the torch that a package is built against, if there is one.
	torch torch
	// keyEnv is what Workspace.Keys returned.
	keyEnv []string
}

func (b *Build) locate(ctx context.Context, env plan.Env) (*builder, error) {
	w, err := workspace.Locate(ctx, env, b.Toolchain, b.Name(), b.recipe().MemoryPerJob)
	if err != nil {
		return nil, err
	}
	w.Parallel = b.Parallel
	installed, err := b.Toolchain.Find(env.Cache, b.extraLockNames()...)
	venv := python.Env{Python: b.python(), Dir: filepath.Join(w.Dir, "venv")}
	return &builder{Build: *b, Workspace: w, venv: venv, installed: installed}, err
}

// in returns a path in the build directory.
func (b *builder) in(elem ...string) string { return filepath.Join(b.Dir, filepath.Join(elem...)) }

func (b *builder) out() string { return tree.PartTree(b.Env.Path(plan.Part(b.Name()))) }

// packages returns one of extraLocks.
func (b *builder) packages(lock images.Toolchain) toolchain.Packages {
	return b.installed[slices.Index(b.extraLockNames(), lock.Name)]
}

// Commands implements plan.Step.
func (b *Build) Commands(ctx context.Context, dry *plan.DryRun) (plan.Script, error) {
	script := plan.Script{Comment: "copy the source, then build and repair each " + plan.UnknownPackage + " of it"}
	located, err := b.locate(ctx, dry.Env)
	if err != nil {
		return script, err
	}
	script.Commands = located.dryRunCommands()
	if b.Toolchain.Name != toolchain.None && !b.isBinding() {
		built := located.in("wheels", plan.UnknownPackage+".whl")
		script.Commands = append(script.Commands, located.repairer(unknownPackage).Command(built, located.out()))
	}
	return script, nil
}

var unknownPackage = engine.Package{Dir: plan.UnknownPackage}

// dryRunCommands returns the commands that install the tools and run the build backend.
func (b *builder) dryRunCommands() []proc.Command {
	commands := workspace.InstallCommands(append(b.Tools.Missing(), b.installed...))
	return append(commands, b.buildCommand(unknownPackage, b.in("wheels")))
}

// Run implements plan.Step.
func (b *Build) Run(ctx context.Context, env plan.Env, log *proc.Log) error {
	located, err := b.locate(ctx, env)
	if err != nil {
		return err
	}
	return located.Close(located.buildAll(ctx, log))
}
