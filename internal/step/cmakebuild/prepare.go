package cmakebuild

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/output/tree"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/step/checkout"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/target/backend"
)

// prepare reads what the earlier steps found, and makes the private source ready to configure.
func (b *compilation) prepare(ctx context.Context) error {
	if b.Half != "" {
		// Each half edits the source in its own way.
		if err := files.CopyAll(b.source(), os.DirFS(b.Env.Path(plan.Source(b.Engine)))); err != nil {
			return err
		}
	}
	if b.linksOldRuntime() {
		if err := b.Tools.WriteOldRuntime(ctx, b.oldRuntimeDir()); err != nil {
			return err
		}
	}
	var err error
	switch {
	case b.recipe.IsGGML():
		err = b.prepareGGML(ctx)
	case b.recipe.OnGGML != nil:
		err = b.prepareOnGGML()
	default:
		err = b.resolveArchs(ctx)
	}
	if err != nil || b.recipe.Prepare == nil {
		return err
	}
	return b.recipe.Prepare(b.source(), b.Settings)
}

func (b *compilation) prepareGGML(ctx context.Context) error {
	err := b.resolveArchs(ctx)
	if err != nil {
		return err
	}
	if b.ReadsCommit {
		b.origin, err = checkout.ReadOrigin(b.Env, b.Engine)
		if err != nil {
			return err
		}
	}
	if b.ReadsMaxName {
		b.maxName, err = checkout.ReadMaxName(b.Env)
		if err != nil {
			return err
		}
	}
	b.maxName, err = engine.FixMaxName(b.source(), b.maxName)
	return err
}

func (b *compilation) prepareOnGGML() error {
	var err error
	b.origin, err = checkout.ReadOrigin(b.Env, b.Engine)
	if err != nil {
		return err
	}
	b.ggml, err = tree.ReadPart(b.Env.Path(b.ggmlPart()))
	if err != nil {
		return err
	}
	b.Settings.GPUArchs = b.ggml.GPUArchs
	b.maxName = b.ggml.MaxName
	if !b.recipe.OnGGML.ReadsGGMLSource {
		return nil
	}
	own := filepath.Join(b.source(), "ggml")
	if err := os.RemoveAll(own); err != nil {
		return err
	}
	if _, err := source.Snapshot(b.Env.Path(plan.GGMLSource), own, source.Ignored); err != nil {
		return err
	}
	return files.Copy(filepath.Join(own, engine.GGMLHeader), os.DirFS(b.ggmlTree()), engine.GGMLHeader)
}

// resolveArchs checks the GPU architectures against the compilers, or takes the default architectures that the
// compilers know.
func (b *compilation) resolveArchs(ctx context.Context) error {
	cuda, hip := b.Settings.CUDAArchs(), b.Settings.HIPArchs()
	var unknown []error
	if b.Settings.Has(backend.CUDA) {
		known, err := b.Tools.CUDAArchs(ctx)
		if err != nil {
			return err
		}
		if len(cuda) == 0 {
			cuda = backend.DefaultCUDAArchs(known)
		}
		for _, arch := range cuda {
			_, err := backend.CheckCUDAArch(arch, known)
			unknown = append(unknown, err)
		}
	}
	if b.Settings.Has(backend.ROCm) {
		known, err := b.Tools.HIPArchs(ctx)
		if err != nil {
			return err
		}
		if len(hip) == 0 {
			hip = backend.DefaultHIPArchs(known)
		}
		for _, arch := range hip {
			unknown = append(unknown, backend.CheckHIPArch(arch, known))
		}
	}
	b.Settings.GPUArchs = slices.Concat(cuda, hip)
	return errors.Join(unknown...)
}
