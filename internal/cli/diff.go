package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"dagger/kiln/internal/output/audit"
	"dagger/kiln/internal/output/diff"
	"dagger/kiln/internal/output/pack"
)

func diffCommand() *cobra.Command {
	return &cobra.Command{
		Use: "diff OLD NEW", Args: cobra.ExactArgs(2), RunE: runDiff,
		Short: "Say what changed between two outputs: commits, options, libraries, symbols, headers and sizes",
		Example: `  kiln diff old/linux out/linux
  kiln diff acme-1.1.0-linux.tar.gz out/linux`,
	}
}

func runDiff(cmd *cobra.Command, args []string) (err error) {
	scratch, err := os.MkdirTemp("", "kiln-diff-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	var dirs [2]string
	for i, given := range args {
		dirs[i], err = pack.Open(cmd.Context(), given, filepath.Join(scratch, fmt.Sprint(i)))
		if err != nil {
			return err
		}
	}
	report, err := diff.Report(cmd.Context(), dirs[0], dirs[1])
	fmt.Print(audit.Printable(report))
	return err
}
