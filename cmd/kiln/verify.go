package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"dagger/kiln/internal/audit"
	"dagger/kiln/internal/manifest"
	"dagger/kiln/internal/proc"
	"dagger/kiln/internal/request"
	"dagger/kiln/internal/stage"
)

type verify struct {
	json, run bool
	toolchain string
}

func verifyCommand() *cobra.Command {
	var v verify
	cmd := &cobra.Command{
		Use: "verify DIR", Args: cobra.ExactArgs(1), RunE: v.verify,
		Short: "Audit an output against its manifest, without running anything in it",
		Example: `  kiln verify out
  kiln verify out --run --toolchain system`,
	}
	cmd.Flags().BoolVar(&v.json, "json", false, "Give the report as JSON.")
	cmd.Flags().BoolVar(&v.run, "run", false, "Also link a program to the output, and run it. That runs the output's code and CMake files, so trust it first.")
	cmd.Flags().StringVar(&v.toolchain, "toolchain", request.Locked, "Whose compilers link that program: locked for kiln's pinned ones, or system for those on PATH.")
	return cmd
}

func (v *verify) verify(cmd *cobra.Command, args []string) error {
	report, err := v.audit(cmd.Context(), args[0])
	if err != nil {
		return err
	}
	if v.json {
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

func (v *verify) audit(ctx context.Context, dir string) (report audit.Report, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return report, err
	}
	m, err := manifest.Read(dir)
	if err != nil {
		return report, err
	}
	env, err := stageEnv()
	if err != nil && v.run {
		return report, err
	}
	// Not in the cache, which a machine that only checks a download need not have.
	if env.Work, err = os.MkdirTemp("", "kiln-verify-"); err != nil {
		return report, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(env.Work)) }()
	o := audit.Options{Scratch: env.Work, NoConsumer: "it runs the output's code, so it needs --run"}
	if options, why := request.ConsumerOptions(m, v.toolchain); v.run && why != "" {
		o.NoConsumer = why
	} else if v.run {
		r, problems := validate(options)
		if err := problems.Err(); err != nil {
			return report, err
		}
		dismiss, err := proc.Guard(env.Self)
		if err != nil {
			return report, err
		}
		defer dismiss()
		if o.Consumer, err = stage.NewConsumer(ctx, env, r.Toolchain, dir, "", proc.NewLog(os.Stderr, "toolchain")); err != nil {
			return report, err
		}
	}
	return audit.Run(ctx, dir, o)
}
