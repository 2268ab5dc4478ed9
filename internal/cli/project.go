package cli

import (
	"context"

	"github.com/spf13/cobra"

	"dagger/kiln/internal/run"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/files"
)

func projectBuildCommand() *cobra.Command {
	var call spec.Call
	cmd := newCommand(run.ProjectCommand, &call, func(ctx context.Context) error {
		// Each build checks this too, but --built can leave none.
		if call.Run.Project.Built != "" && call.Run.Output == "" && !call.Run.DryRun {
			return run.UsageError{"-o: name the directory to write, as in -o out"}
		}
		return run.BuildProject(ctx, local{}, call)
	})
	cmd.Use += " -o DIR"
	cmd.Flags().BoolVar(&call.Run.DryRun, "dry-run", false, dryRunHelp)
	addCcacheFlags(cmd.Flags(), &call.Run.Ccache)
	return cmd
}

func initProject(ctx context.Context, options spec.Run) error {
	return run.Init(ctx, local{}, options, files.WriteAllOrNone)
}

func update(ctx context.Context, options spec.Run) error {
	env, err := machineEnv()
	if err != nil {
		return err
	}
	return run.Update(ctx, local{}, options, env)
}

func listTargets(ctx context.Context, options spec.Run) error {
	return printText(run.Targets(ctx, local{}, options))
}

func printMatrix(ctx context.Context, options spec.Run) error {
	return printText(run.Matrix(ctx, local{}, options))
}
