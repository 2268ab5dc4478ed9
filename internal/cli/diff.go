package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"dagger/kiln/internal/output/audit"
	"dagger/kiln/internal/output/diff"
	"dagger/kiln/internal/output/pack"
	"dagger/kiln/internal/spec"
)

func printDiff(ctx context.Context, options spec.Run) (err error) {
	scratch, err := os.MkdirTemp("", "kiln-diff-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	var dirs [2]string
	for i, given := range []spec.Directory{options.Tree, options.OtherTree} {
		dirs[i], err = pack.Open(ctx, string(given), filepath.Join(scratch, fmt.Sprint(i)))
		if err != nil {
			return err
		}
	}
	report, err := diff.Report(ctx, dirs[0], dirs[1])
	fmt.Print(audit.Printable(report))
	return err
}
