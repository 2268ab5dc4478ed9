package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"dagger/kiln/internal/files"
	"dagger/kiln/internal/manifest"
	"dagger/kiln/internal/outdir"
	"dagger/kiln/internal/plan"
)

// A shard and an estimate have no manifest. Like `cache export`, they replace their own files in -o and keep the rest.

func checkPartialOutput(path string) error {
	if files.Exists(os.DirFS(path), manifest.Path) {
		return fmt.Errorf("%s holds the output of a build: name another directory", path)
	}
	if err := outdir.CheckWritable(path); err != nil {
		return err
	}
	return checkOutsideCache(path)
}

func (r *runner) buildPartial(ctx context.Context) error {
	return r.withSources(ctx, func(remaining plan.Graph) error {
		result, err := r.finish(ctx, remaining)
		if err != nil {
			return err
		}
		entries, err := os.ReadDir(result)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if err := replaceFile(r.output.Path, result, entry.Name()); err != nil {
				return err
			}
		}
		r.reportWritten()
		return nil
	})
}

// replaceFile copies a file from one directory to another, atomically.
func replaceFile(to, from, name string) error {
	scratch, done, err := files.Scratch(filepath.Join(to, name))
	if err != nil {
		return err
	}
	defer done()
	if err := files.Copy(filepath.Join(scratch, name), os.DirFS(from), name); err != nil {
		return err
	}
	return os.Rename(filepath.Join(scratch, name), filepath.Join(to, name))
}
