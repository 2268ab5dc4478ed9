package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/internal/output/outdir"
	"dagger/kiln/internal/output/pack"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/files"
)

// Release implements run.FrontEnd. An earlier release stays until the new one is complete.
func (local) Release(ctx context.Context, dir string, calls []spec.Run) error {
	if err := outdir.CheckWritable(dir); err != nil {
		return fmt.Errorf("-o: %w", err)
	}
	scratch, done, err := files.Scratch(dir)
	if err != nil {
		return err
	}
	defer done()
	staged := filepath.Join(scratch, "staged")
	for _, call := range calls {
		call.Output = staged
		if err := packInto(ctx, call, io.Discard); err != nil {
			return fmt.Errorf("%s was not written: %s\n"+
				"in a project, the flags of `kiln package` are keys of [packages.NAME], except --force",
				dir, strings.ReplaceAll(err.Error(), staged+"/", ""))
		}
	}
	return replaceRelease(ctx, dir, staged)
}

// replaceRelease accounts for every file in dir, since the user uploads them all.
func replaceRelease(ctx context.Context, dir, staged string) error {
	unlock, err := files.LockDir(ctx, filepath.Dir(dir))
	defer unlock()
	if err != nil {
		return err
	}
	earlier, _ := files.List(os.DirFS(dir)) // a first release has no directory
	names, err := pack.ReplaceRelease(dir, staged)
	if err != nil {
		return err
	}
	for _, name := range names {
		fmt.Fprintln(os.Stderr, "wrote   ", filepath.Join(dir, name))
	}
	for _, name := range earlier {
		switch path := filepath.Join(dir, name); {
		case slices.Contains(names, name):
		case files.Exists(os.DirFS(dir), name):
			plan.PrintNotices(path + " is not part of this release: remove it, unless you mean to upload it too")
		default:
			fmt.Fprintln(os.Stderr, "removed ", path)
		}
	}
	return nil
}
