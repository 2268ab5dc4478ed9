package pybuild

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/images"
	"dagger/kiln/internal/compile/python"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/output/tree"
	"dagger/kiln/internal/output/wheel"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/step/workspace"
	"dagger/kiln/internal/sys/proc"
	"dagger/kiln/internal/target/toolchain"
)

// Download gets an engine's published packages and all their dependencies, as wheels.
type Download struct {
	Published engine.Published `json:"published"`
	Wheels    spec.Wheels      `json:"wheels"`
	// Built, if set, names the part with the engine's own wheel, for a profile that has no published wheel.
	Built string `json:"built,omitempty"`
	// Toolchain has no compilers, but may have a manifest's lock of Python.
	Toolchain toolchain.Spec `json:"toolchain"`
	// Pins, if set, names the version of every package.
	Pins []string `json:"pins,omitempty"`
}

// Name implements plan.Step. It is also the name of the step's part.
func (d *Download) Name() string { return "wheelhouse" }

// Needs implements plan.Step.
func (d *Download) Needs() plan.Needs {
	needs := plan.Needs{
		Outputs:  []string{plan.Part(d.Name())},
		Locks:    []string{d.Toolchain.Ref(d.python().Linux().Name)},
		Index:    true,
		Uncached: true,
	}
	if d.Built != "" {
		needs.Inputs = append(needs.Inputs, plan.Part(d.Built))
	}
	if d.Wheels.HasWheelhouse {
		needs.Inputs = append(needs.Inputs, plan.UserInput(spec.WheelhouseInput))
	}
	return needs
}

func newPip(env plan.Env, venv python.Env, w spec.Wheels) python.Pip {
	pip := python.Pip{
		Env:         venv,
		Index:       python.Index{URL: w.IndexURL, Extra: w.TorchIndexURL},
		Cache:       filepath.Join(env.Cache.Packages(), "pip"),
		Credentials: env.Credentials,
	}
	if w.HasWheelhouse {
		pip.Index.Wheelhouse = env.Path(plan.UserInput(spec.WheelhouseInput))
	}
	return pip
}

// torchPip looks only in torch's own index, if there is one. pip takes the highest version of all its indexes, and that
// version can be a torch for another kind of GPU.
func torchPip(env plan.Env, venv python.Env, w spec.Wheels) python.Pip {
	pip := newPip(env, venv, w)
	if w.TorchIndexURL != "" {
		pip.Index.URL = w.TorchIndexURL
		pip.Index.Extra = ""
	}
	return pip
}

func (d *Download) python() images.Python {
	found, _ := images.FindPython(d.Wheels.Pythons[0]) // the resolver has checked the version
	return found
}

func (d *Download) venv(env plan.Env) python.Env {
	return python.Env{Python: d.python(), Dir: env.Path("build", d.Name())}
}

func wheelsOf(env plan.Env, part string) string { return tree.PartTree(env.Path(plan.Part(part))) }

// pipArgs uses `pip wheel`, which builds a wheel of any package that is published only as source.
func (d *Download) pipArgs(env plan.Env) []string {
	args := append([]string{"wheel", "--wheel-dir", wheelsOf(env, d.Name())}, d.Pins...)
	if d.Built != "" {
		return append(args, "--requirement", filepath.Join(wheelsOf(env, d.Built), python.RequirementsFile))
	}
	return append(args, d.Published.Requirement)
}

// Commands implements plan.Step.
func (d *Download) Commands(_ context.Context, dry *plan.DryRun) (plan.Script, error) {
	return plan.Script{
		Comment:  "get the published packages, and pin them in " + python.RequirementsFile,
		Commands: []proc.Command{newPip(dry.Env, d.venv(dry.Env), d.Wheels).Command(d.pipArgs(dry.Env)...)},
	}, nil
}

// Run implements plan.Step.
func (d *Download) Run(ctx context.Context, env plan.Env, log *proc.Log) (err error) {
	venv := d.venv(env)
	defer func() { err = errors.Join(err, os.RemoveAll(venv.Dir)) }()
	sets, err := d.Toolchain.Find(env.Cache, d.python().Linux().Name)
	if err != nil {
		return err
	}
	if err := toolchain.Install(ctx, sets, env.Cache, log); err != nil {
		return err
	}
	if err := venv.Create(ctx, sets[0].Prefix); err != nil {
		return err
	}
	fixed, err := d.fixedWheels(ctx, env, log)
	if err != nil {
		return err
	}
	if err := newPip(env, venv, d.Wheels).Run(ctx, log, append(d.pipArgs(env), fixed...)...); err != nil {
		return err
	}
	if err := pinAll(wheelsOf(env, d.Name())); err != nil {
		return err
	}
	record := manifest.Toolchain{Name: toolchain.None, Addons: []images.Lock{*sets[0].Lock}}
	return workspace.WriteToolchain(env, d.Name(), record)
}

func pinAll(dir string) error {
	names, err := wheel.List(dir)
	if err != nil {
		return err
	}
	lines := []string{"--no-index"}
	for _, name := range names {
		lines = append(lines, python.Requirement(name.Project, "", name.Version))
	}
	return python.WriteRequirements(dir, lines...)
}

// fixedWheels returns the wheels that pip must not replace with other wheels of the same names: the engine's own wheel
// if it was built, and torch if torch must come from its own index.
func (d *Download) fixedWheels(ctx context.Context, env plan.Env, log *proc.Log) ([]string, error) {
	var dirs, wheels []string
	if d.Built != "" {
		dirs = append(dirs, wheelsOf(env, d.Built))
	}
	if d.Published.TorchFirst {
		venv := d.venv(env)
		err := torchPip(env, venv, d.Wheels).Run(ctx, log, "wheel", "--no-deps", "--wheel-dir", venv.Dir, d.torchPin())
		if err != nil {
			return nil, err
		}
		dirs = append(dirs, venv.Dir)
	}
	for _, dir := range dirs {
		path, err := wheel.Only(dir)
		if err != nil {
			return nil, err
		}
		wheels = append(wheels, path)
	}
	return wheels, nil
}

func (d *Download) torchPin() string {
	i := slices.IndexFunc(d.Pins, func(pin string) bool { return strings.HasPrefix(pin, "torch==") })
	if i < 0 {
		return "torch"
	}
	return d.Pins[i]
}
