package stage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"dagger/kiln/images"
	"dagger/kiln/internal/ctxio"
	"dagger/kiln/internal/files"
	"dagger/kiln/internal/manifest"
	"dagger/kiln/internal/proc"
	"dagger/kiln/internal/source"
	"dagger/kiln/internal/toolchain"
	"dagger/kiln/internal/tree"
	"dagger/kiln/internal/wheel"
)

// GivenWheel stands in the place of an engine's name for the user's wheel, which is WheelFile in that directory.
const (
	GivenWheel = "wheel"
	WheelFile  = "given.whl"
)

// Collect joins parts with wheels into the Tree, or makes libtorch of one wheel, and describes and audits that.
type Collect struct {
	Request manifest.Request `json:"request"`
	// Sources names engines. With no Parts, the wheel is the user's.
	Sources  []string `json:"sources,omitempty"`
	Parts    []string `json:"parts,omitempty"`
	Libtorch bool     `json:"libtorch,omitempty"`
	// SHA256, if set, is the hash that the user's wheel must have.
	SHA256 string `json:"sha256,omitempty"`
}

func (c *Collect) run(ctx context.Context, env Env, log *proc.Log) (err error) {
	m := manifest.Manifest{Request: c.Request, Toolchain: manifest.Toolchain{Name: toolchain.None}}
	if m.Sources, err = readOrigins(env, c.Sources); err != nil {
		return err
	}
	for _, part := range c.Parts {
		record, err := readToolchain(env, part)
		if err != nil {
			return err
		}
		record.Addons = slices.Concat(m.Toolchain.Addons, slices.DeleteFunc(record.Addons, func(lock images.Lock) bool {
			return slices.ContainsFunc(m.Toolchain.Addons, func(other images.Lock) bool { return other.ID() == lock.ID() })
		}))
		m.Toolchain = record
		if !c.Libtorch {
			built := ctxio.DirFS(ctx, tree.PartTree(env.path(Part(part))))
			if err := files.CopyAll(env.path(Tree), built); err != nil {
				return err
			}
		}
	}
	if len(m.Toolchain.Pip) > 0 {
		// A replay must ask pip too, even if conda-forge has gained that torch since.
		m.Request.Wheels = new(*c.Request.Wheels)
		m.Request.Wheels.TorchFromConda = false
	}
	if c.Libtorch {
		if err := errors.Join(c.libtorch(ctx, env, &m), os.RemoveAll(env.path("build", "libtorch"))); err != nil {
			return err
		}
	}
	entries, err := os.ReadDir(env.path(Tree))
	for _, entry := range entries {
		if !entry.IsDir() {
			log.Printf("%s", entry.Name())
		}
	}
	if err != nil {
		return err
	}
	return finish(ctx, env, m, nil, log)
}

func (c *Collect) libtorch(ctx context.Context, env Env, m *manifest.Manifest) (err error) {
	archive := env.path(Given(GivenWheel), WheelFile)
	if len(c.Parts) > 0 {
		if archive, err = wheel.Only(tree.PartTree(env.path(Part(c.Parts[0])))); err != nil {
			return err
		}
	}
	w, err := wheel.Unpack(ctx, archive, env.path("build", "libtorch", "wheel"))
	if err != nil {
		return fmt.Errorf("the wheel is refused: %w; download or build it again", err)
	}
	// A wheel that was built for this is in no output, so the audit never sees it.
	if len(c.Parts) > 0 && !slices.Contains(c.Request.Waived, "wheels") {
		if err := w.Check(ctx); err != nil {
			return err
		}
		if err := w.CheckLicences(); err != nil && m.PromisesLicences() {
			return fmt.Errorf("%w, or take it as it is with --waive wheels", err)
		}
	}
	m.Request.Platform, err = w.WriteLibtorch(ctx, env.path(Tree), env.path("build", "libtorch", "zip"))
	if err != nil || len(c.Parts) > 0 {
		return err
	}
	commit, commitErr := w.TorchCommit()
	sum, err := ctxio.SHA256(ctx, archive)
	m.Sources = []source.Origin{{Name: w.String(), Commit: commit, SHA256: sum}}
	return errors.Join(commitErr, err, checkHash("wheel", sum, c.SHA256))
}
