package stage

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/images"
	"dagger/kiln/internal/files"
	"dagger/kiln/internal/manifest"
	"dagger/kiln/internal/proc"
	"dagger/kiln/internal/python"
	"dagger/kiln/internal/recipe"
	"dagger/kiln/internal/toolchain"
	"dagger/kiln/internal/tree"
	"dagger/kiln/internal/wheel"
)

// Wheelhouse stands in the place of an engine's name for the user's directory of wheels, and names the part that Download makes.
const Wheelhouse = "wheelhouse"

// Download gets SGLang's published packages with all that they need, as wheels.
type Download struct {
	Wheels recipe.Wheels `json:"wheels"`
	// Built, if set, names the part with SGLang's own wheel, for a profile that has no published one.
	Built string `json:"built,omitempty"`
	// Toolchain has no compilers, but may have the lock of Python. Pins, if set, name the version of every package.
	Toolchain toolchain.Spec `json:"toolchain"`
	Pins      []string       `json:"pins,omitempty"`
}

func pip(env Env, venv python.Env, w *recipe.Wheels) python.Pip {
	p := python.Pip{
		Env: venv, Index: python.Index{URL: w.IndexURL, Extra: w.TorchIndexURL},
		Cache: filepath.Join(env.Cache.Packages(), "pip"), Credentials: env.Credentials,
	}
	if w.Wheelhouse {
		p.Index.Wheelhouse = env.path(Given(Wheelhouse))
	}
	return p
}

// torchPip looks in torch's own index alone, if there is one. pip takes the highest version of all its indexes,
// and that can be a torch for another kind of GPU.
func torchPip(env Env, venv python.Env, w *recipe.Wheels) python.Pip {
	p := pip(env, venv, w)
	if w.TorchIndexURL != "" {
		p.Index.URL, p.Index.Extra = w.TorchIndexURL, ""
	}
	return p
}

func (d *Download) venv(env Env) python.Env {
	found, _ := images.FindPython(d.Wheels.Pythons[0]) // the request has checked it
	return python.Env{Python: found, Dir: env.path("build", Wheelhouse)}
}

func (d *Download) lock() string { return d.venv(Env{}).Python.Linux().Name }

// args are pip's, which builds a wheel of whatever is published only as source.
func (d *Download) args(env Env) []string {
	args := []string{"wheel", "--wheel-dir", tree.PartTree(env.path(Part(Wheelhouse)))}
	args = append(args, d.Pins...)
	if d.Built != "" {
		return append(args, "--requirement", filepath.Join(tree.PartTree(env.path(Part(d.Built))), requirementsFile))
	}
	return append(args, requirement(wheel.Name{Project: recipe.SGLang.Name, Version: d.Wheels.Version}, recipe.Profiles[d.Wheels.Profile].Extra))
}

func (d *Download) run(ctx context.Context, env Env, log *proc.Log) error {
	return errors.Join(d.download(ctx, env, log), os.RemoveAll(d.venv(env).Dir))
}

func (d *Download) download(ctx context.Context, env Env, log *proc.Log) error {
	venv, out := d.venv(env), tree.PartTree(env.path(Part(Wheelhouse)))
	sets, err := d.Toolchain.Find(env.Cache, d.lock())
	if err != nil {
		return err
	}
	if err := toolchain.Install(ctx, sets, env.Cache, log); err != nil {
		return err
	}
	if err := venv.Create(ctx, sets[0].Prefix); err != nil {
		return err
	}
	own, err := d.ownWheels(ctx, env, log)
	if err != nil {
		return err
	}
	if err := pip(env, venv, &d.Wheels).Run(ctx, log, append(d.args(env), own...)...); err != nil {
		return err
	}
	names, err := wheel.List(out)
	lines := []string{"--no-index"}
	for _, name := range names {
		lines = append(lines, requirement(name, ""))
	}
	record := manifest.Toolchain{Name: toolchain.None, Addons: []images.Lock{*sets[0].Lock}}
	return errors.Join(err, writeRequirements(out, lines...), files.WriteJSON(env.path(Part(Wheelhouse), toolchainFile), record))
}

// ownWheels returns those that pip must not replace with another of the same name: SGLang's, if it was built here,
// and torch for ROCm, of which SGLang asks no version.
func (d *Download) ownWheels(ctx context.Context, env Env, log *proc.Log) ([]string, error) {
	var dirs, wheels []string
	if d.Built != "" {
		dirs = append(dirs, tree.PartTree(env.path(Part(d.Built))))
	}
	if venv := d.venv(env); d.Wheels.Profile == recipe.ProfileROCm && d.Wheels.TorchIndexURL != "" {
		dirs = append(dirs, venv.Dir)
		torch := "torch"
		if i := slices.IndexFunc(d.Pins, func(pin string) bool { return strings.HasPrefix(pin, "torch==") }); i >= 0 {
			torch = d.Pins[i]
		}
		if err := torchPip(env, venv, &d.Wheels).Run(ctx, log, "wheel", "--no-deps", "--wheel-dir", venv.Dir, torch); err != nil {
			return nil, err
		}
	}
	for _, dir := range dirs {
		archive, err := wheel.Only(dir)
		if err != nil {
			return nil, err
		}
		wheels = append(wheels, archive)
	}
	return wheels, nil
}
