package pybuild

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"dagger/kiln/internal/output/pack"
	"dagger/kiln/internal/output/wheel"
	"dagger/kiln/internal/sys/proc"
	"dagger/kiln/internal/target/backend"
)

// finishBinding takes the place of a repair. auditwheel and delocate know neither Windows nor ggml's plugins.
func (b *builder) finishBinding(ctx context.Context, w *wheel.Wheel, log *proc.Log) error {
	modules, err := w.NameModules(b.python().ABI(), b.Settings.Platform())
	if err != nil {
		return err
	}
	if err := w.DropCythonMetadata(); err != nil {
		return err
	}
	link := b.link()
	tree, err := link.OpenTree(ctx, w.Dir)
	if err != nil {
		return err
	}
	project, err := b.projectName()
	if err != nil {
		return err
	}
	carrier := pack.Carrier{Dir: w.Dir, Project: w.Project, Libraries: link.LibrariesDir(project)}
	dirs, err := carry(ctx, tree, carrier, modules)
	if err != nil {
		return err
	}
	if err := link.CopyLicences(w.Licences("")); err != nil {
		return err
	}
	for _, dir := range dirs {
		// These are the depths of backend.PipRunPath.
		depth := strings.Count(dir, "/") + 1
		if b.Settings.CUDARuntime == backend.RuntimePip && (depth < 2 || depth > 3) {
			return fmt.Errorf("the libraries in %s would not find NVIDIA's wheels: "+
				"put the module in a package or a subpackage, or build the tree with --cuda-runtime bundle", dir)
		}
	}
	if err := w.MakePlatformWheel(tree.Requirements()); err != nil {
		return err
	}
	// The tag is for the module too, and not only for the tree.
	tree.Dir = w.Dir
	tag, err := tree.PlatformTag(ctx)
	w.Platforms = []string{tag.Name}
	for _, notice := range append(tag.Notices, tag.Obstacle) {
		if notice != "" {
			log.Printf("warning: %s", notice)
		}
	}
	return err
}

func carry(ctx context.Context, tree pack.Tree, c pack.Carrier, modules int) ([]string, error) {
	dirs, err := tree.Carry(ctx, c)
	if err != nil || modules > 0 || dirs != nil {
		return dirs, err
	}
	packages, err := fs.Glob(os.DirFS(c.Dir), "*/__init__.py")
	if err != nil || len(packages) != 1 {
		return nil, errors.New("the wheel has nothing compiled, so it needs exactly one package for the libraries: " +
			"put its code in one directory with an __init__.py")
	}
	dir, err := tree.CarryAll(ctx, c, path.Dir(packages[0]))
	return []string{dir}, err
}
