package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/output/outdir"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/sys/files"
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
			write := func(prepared string) error { return files.Copy(prepared, os.DirFS(result), entry.Name()) }
			if err := files.Swap(filepath.Join(r.output.Path, entry.Name()), write); err != nil {
				return err
			}
		}
		r.reportWritten()
		return nil
	})
}
