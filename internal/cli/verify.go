package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"dagger/kiln/internal/output/audit"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/output/pack"
	"dagger/kiln/internal/output/wheel"
	"dagger/kiln/internal/run"
	"dagger/kiln/internal/run/replay"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/step/assemble"
	"dagger/kiln/internal/sys/proc"
)

// verifyCommand takes several outputs, which a Dagger function's one text could not tell apart.
func verifyCommand() *cobra.Command {
	var call spec.Call
	cmd := newCommand(run.VerifyCommand, &call, nil)
	cmd.Use, cmd.Args = cmd.Use+"...", cobra.MinimumNArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var failures []error
		for _, given := range args {
			if len(args) > 1 && !call.Run.Verify.JSON {
				fmt.Printf("\n%s\n", given)
			}
			call.Run.Tree = spec.Directory(given)
			err := verify(cmd.Context(), call.Run)
			if err != nil && len(args) > 1 {
				err = fmt.Errorf("%s: %w", given, err)
			}
			failures = append(failures, err)
		}
		return errors.Join(failures...)
	}
	return cmd
}

func verify(ctx context.Context, options spec.Run) error {
	report, err := auditGiven(ctx, options)
	if err != nil {
		return err
	}
	if options.Verify.JSON {
		out := json.NewEncoder(os.Stdout)
		out.SetIndent("", "  ")
		err = out.Encode(report)
	} else {
		fmt.Print(report.Table(), "\n", report.Summary())
	}
	if !report.Passed {
		return errors.New("the output failed its audit")
	}
	return err
}

func auditGiven(ctx context.Context, options spec.Run) (report audit.Report, err error) {
	given := string(options.Tree)
	// The scratch directory is not in the cache, because a machine that only checks a download need not have a cache.
	scratch, err := os.MkdirTemp("", "kiln-verify-")
	if err != nil {
		return report, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	dir, err := pack.Open(ctx, given, filepath.Join(scratch, "package"))
	if err != nil {
		return report, err
	}
	if err := checkWheelTag(ctx, given, dir); err != nil {
		return report, err
	}
	if options.Verify.Run {
		return auditWithConsumer(ctx, dir, scratch, cmp.Or(options.Verify.Toolchain, spec.Locked))
	}
	const whyNot = "it runs the output's code, so it needs --run"
	return assemble.Audit(ctx, dir, audit.Options{Scratch: scratch, NoConsumer: whyNot})
}

// checkWheelTag checks that a wheel's name promises what its tree in dir has proved. Any other path passes.
func checkWheelTag(ctx context.Context, given, dir string) error {
	if filepath.Ext(given) != ".whl" {
		return nil
	}
	name, err := wheel.ParseName(filepath.Base(given))
	if err != nil {
		return err
	}
	tree, err := readTree(dir)
	if err != nil {
		return err
	}
	tag, err := tree.PlatformTag(ctx)
	if err == nil && !slices.Equal(name.Platforms, []string{tag.Name}) {
		return fmt.Errorf("the wheel is named for %q, but its libraries are for %s: pack the tree again",
			name.Platforms, tag.Name)
	}
	return err
}

func auditWithConsumer(ctx context.Context, dir, scratch, toolchain string) (audit.Report, error) {
	m, err := manifest.Read(dir)
	if err != nil {
		return audit.Report{}, err
	}
	consumer, err := replay.ResolveConsumer(m, toolchain, thisMachine)
	if err != nil {
		return audit.Report{}, err
	}
	options := audit.Options{Scratch: scratch, NoConsumer: consumer.WhyNot}
	if consumer.WhyNot != "" {
		return assemble.Audit(ctx, dir, options)
	}
	env, err := machineEnv()
	if err != nil {
		return audit.Report{}, err
	}
	env.Work = scratch
	dismiss, err := proc.Guard(env.Self)
	if err != nil {
		return audit.Report{}, err
	}
	defer dismiss()
	log := proc.NewLog(os.Stderr, "toolchain")
	options.Consumer, err = assemble.NewConsumer(ctx, env, consumer.Build.Tools, dir, log)
	if err != nil {
		return audit.Report{}, err
	}
	return assemble.Audit(ctx, dir, options)
}
