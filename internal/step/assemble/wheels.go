package assemble

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"dagger/kiln/images"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/output/audit"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/output/tree"
	"dagger/kiln/internal/output/wheel"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/step/checkout"
	"dagger/kiln/internal/step/workspace"
	"dagger/kiln/internal/sys/ctxio"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
	"dagger/kiln/internal/target/toolchain"
)

// Wheels gathers the parts' wheels into the output, or repacks one wheel as an archive.
type Wheels struct {
	Request manifest.Request `json:"request"`
	// Sources names engines.
	Sources []string `json:"sources,omitempty"`
	// Parts names the steps that made wheels. Without parts, the wheel is the user's.
	Parts []string `json:"parts,omitempty"`
	// SHA256, if set, is the hash that the user's wheel must have.
	SHA256 string `json:"sha256,omitempty"`
	// Given names the user's directories that the manifest identifies.
	Given []string `json:"given,omitempty"`
	// IsBinding says that the parts were built against the user's tree.
	IsBinding bool `json:"isBinding,omitempty"`
}

// Name implements plan.Step.
func (w *Wheels) Name() string { return "output" }

// Needs implements plan.Step.
func (w *Wheels) Needs() plan.Needs {
	needs := plan.Needs{Inputs: inputs(w.Sources, w.Parts), Outputs: []string{plan.Tree}, Note: true}
	if len(w.Parts) == 0 {
		needs.Inputs = []string{plan.UserInput(spec.WheelInput)}
	}
	for _, name := range w.Given {
		needs.Inputs = append(needs.Inputs, plan.UserInput(name))
	}
	if w.IsBinding {
		needs.Inputs = append(needs.Inputs, plan.UserInput(spec.TreeInput))
	}
	return needs
}

// Commands implements plan.Step.
func (w *Wheels) Commands(context.Context, *plan.DryRun) (plan.Script, error) {
	const comment = "gather the wheels, or make the zip from one wheel; write the SBOM and the manifest, and audit"
	return plan.Script{Comment: comment}, nil
}

// Run implements plan.Step.
func (w *Wheels) Run(ctx context.Context, env plan.Env, log *proc.Log) error {
	command, err := registry.Build(w.Request.Command)
	if err != nil {
		return err
	}
	o, err := w.describe(env)
	if err != nil {
		return err
	}
	if command.Repack == nil {
		err = w.gather(ctx, env)
	} else {
		err = w.repack(ctx, env, command.Repack, &o.manifest)
	}
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(env.Path(plan.Tree))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !entry.IsDir() {
			log.Printf("%s", entry.Name())
		}
	}
	summary, err := o.finish(ctx, env)
	if err != nil {
		return err
	}
	return env.WriteNote(w.Name(), summary)
}

func (w *Wheels) describe(env plan.Env) (output, error) {
	o := output{inputs: w.Given}
	m := manifest.Manifest{Request: w.Request, Toolchain: manifest.Toolchain{Name: toolchain.None}}
	var err error
	m.Sources, o.submodules, err = checkout.ReadSources(env, w.Sources)
	if err != nil {
		return o, err
	}
	for _, part := range w.Parts {
		record, err := workspace.ReadToolchain(env, part)
		if err != nil {
			return o, err
		}
		record.Addons = union(m.Toolchain.Addons, record.Addons)
		m.Toolchain = record
	}
	if len(m.Toolchain.Pip) > 0 {
		// A rebuild must ask pip too, even if conda-forge has gained that torch since.
		m.Request.Wheels = new(*w.Request.Wheels)
		m.Request.Wheels.TorchFromConda = false
	}
	if w.IsBinding {
		o.tree = env.Path(plan.UserInput(spec.TreeInput))
		engines, err := manifest.Read(o.tree)
		if err != nil {
			return o, err
		}
		m.Tree, m.Minimum, m.NVIDIADriver = &engines, engines.Minimum, engines.NVIDIADriver
	}
	o.manifest = m
	return o, nil
}

func union(locks, more []images.Lock) []images.Lock {
	isListed := func(lock images.Lock) bool {
		return slices.ContainsFunc(locks, func(other images.Lock) bool { return other.ID() == lock.ID() })
	}
	return slices.Concat(locks, slices.DeleteFunc(more, isListed))
}

func (w *Wheels) gather(ctx context.Context, env plan.Env) error {
	for _, part := range w.Parts {
		built := ctxio.DirFS(ctx, tree.PartTree(env.Path(plan.Part(part))))
		names, err := files.List(built)
		if err != nil {
			return err
		}
		// The oldest Python's wheel for the stable ABI, or for any Python, serves the later ones.
		if w.IsBinding && files.Exists(os.DirFS(env.Path(plan.Tree)), names[0]) {
			continue
		}
		if err := files.CopyAll(env.Path(plan.Tree), built); err != nil {
			return err
		}
	}
	return nil
}

// repack writes the archive, and adds to the manifest what only the wheel can tell.
func (w *Wheels) repack(ctx context.Context, env plan.Env, repack *engine.Repack, m *manifest.Manifest) (err error) {
	scratch := env.Path("build", "repack")
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	isBuilt := len(w.Parts) > 0
	path := env.Path(plan.UserInput(spec.WheelInput), plan.UserInputFile)
	if isBuilt {
		path, err = wheel.Only(tree.PartTree(env.Path(plan.Part(w.Parts[0]))))
		if err != nil {
			return err
		}
	}
	unpacked, err := wheel.Unpack(ctx, path, filepath.Join(scratch, "wheel"))
	if err != nil {
		return fmt.Errorf("the wheel is refused: %w; download or build it again", err)
	}
	if isBuilt {
		if err := checkBuiltWheel(ctx, unpacked, *m); err != nil {
			return err
		}
	}
	m.Request.Platform, err = repack.Write(ctx, unpacked, env.Path(plan.Tree), filepath.Join(scratch, "zip"))
	if err != nil || isBuilt {
		return err
	}
	commit, err := repack.Commit(unpacked)
	if err != nil {
		return err
	}
	sum, err := ctxio.SHA256(ctx, path)
	if err != nil {
		return err
	}
	m.Sources = []manifest.Source{{Name: unpacked.String(), Commit: commit, SHA256: sum}}
	return checkout.CheckHash("wheel", sum, w.SHA256)
}

// checkBuiltWheel checks a wheel that was built only to be repacked. The wheel is in no output, so no audit sees it.
func checkBuiltWheel(ctx context.Context, w *wheel.Wheel, m manifest.Manifest) error {
	if slices.Contains(m.Request.Waived, audit.Wheels) {
		return nil
	}
	if err := audit.CheckWheel(ctx, w); err != nil {
		return err
	}
	// A system library can belong to no package whose licence kiln could find.
	if m.Toolchain.HasSystemCompilers() {
		return nil
	}
	if err := w.CheckLicences(); err != nil {
		return fmt.Errorf("%w, or take it as it is with --waive %s", err, audit.Wheels)
	}
	return nil
}
