package cli

import (
	"context"
	"fmt"
	"io"
	"os"

	"dagger/kiln/internal/output/pack"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/files"
)

// Release implements run.FrontEnd. An earlier release stays until the new one is complete.
func (local) Release(ctx context.Context, dir string, calls []spec.Run) error {
	scratch, done, err := files.Scratch(dir)
	if err != nil {
		return err
	}
	defer done()
	for _, call := range calls {
		call.Output = scratch
		if err := packInto(ctx, call, io.Discard); err != nil {
			return err
		}
	}
	names, err := pack.ReplaceRelease(dir, scratch)
	for _, name := range names {
		fmt.Fprintf(os.Stderr, "wrote    %s/%s\n", dir, name)
	}
	return err
}
