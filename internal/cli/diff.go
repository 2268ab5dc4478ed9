package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"dagger/kiln/internal/output/audit"
	"dagger/kiln/internal/output/diff"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/output/pack"
	"dagger/kiln/internal/run/replay"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/proc"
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
	report, err := diff.Report(ctx, dirs[0], dirs[1], headerCompiler)
	fmt.Print(audit.Printable(report))
	return err
}

func headerCompiler(ctx context.Context, m manifest.Manifest) (proc.Command, string, error) {
	wanted, exists := replay.HeaderCompilers(m, thisMachine)
	if !exists {
		return proc.Command{}, "this machine has no compiler for " + m.Request.Platform + ": use Dagger", nil
	}
	tools, err := installToolchain(ctx, wanted)
	return proc.Command{Args: []string{tools.CXX}, Env: slices.Concat(tools.SearchEnv, tools.CompilerEnv())}, "", err
}
