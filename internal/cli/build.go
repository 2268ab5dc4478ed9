package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/step"
)

// build is one build command with its flags.
type build struct {
	command engine.Command
	flags   spec.Build
	ccache  ccache.Settings

	dryRun, fromEnv, printsKey bool
}

const dryRunHelp = "Print the commands of the build, and change nothing."

// keyFlag is hidden. It makes a build command print its cache key.
const keyFlag = "print-cache-key"

func buildCommand(command engine.Command) *cobra.Command {
	b := &build{command: command}
	cmd := &cobra.Command{Use: command.Name + " -o DIR", Short: command.Summary, Example: command.Example, RunE: b.run}
	flags := cmd.Flags()
	flags.SortFlags = false
	command.AddFlags(flags, &b.flags)
	flags.BoolVar(&b.fromEnv, "from-env", false,
		"Read the variables of the scripts that kiln replaces, and print the flags that they stand for.")
	flags.BoolVar(&b.dryRun, "dry-run", false, dryRunHelp)
	addCcacheFlags(flags, &b.ccache)
	flags.BoolVar(&b.printsKey, keyFlag, false, "")
	flags.Lookup(keyFlag).Hidden = true
	return cmd
}

func (b *build) run(cmd *cobra.Command, args []string) error {
	var problems spec.Problems
	if b.fromEnv {
		problems = b.applyVariables(cmd.Flags())
	}
	if b.printsKey {
		return b.printKey(problems)
	}
	r, ofFlags := registry.Resolve(b.command, b.flags, thisMachine, nil)
	problems = append(problems, ofFlags...)
	for _, arg := range args {
		problems.Addf(arg, "this command takes only flags: "+
			"put commas between a list's items, and quotes around --cmake-args")
	}
	b.command.CheckTurnedOff(spec.TurnedOff(cmd.Flags()), &r, &problems)
	run := runner{command: b.command, build: r, output: outputOf(b.flags), dryRun: b.dryRun}
	run.check(cmd.Context(), b.ccache, &problems)
	if err := problems.Err(); err != nil {
		return err
	}
	return run.run(cmd.Context())
}

// check adds this machine's problems to the problems of the flags, and sets r.env.
func (r *runner) check(ctx context.Context, settings ccache.Settings, problems *spec.Problems) {
	switch {
	case r.output.Path != "" && r.build.IsPartial():
		problems.Add("-o", checkPartialOutput(r.output.Path))
	case r.output.Path != "":
		problems.Add("-o", checkOutput(r.output))
	case !r.dryRun:
		problems.Addf("-o", noOutput)
	}
	r.env = newEnv(r.build, settings, problems)
	r.env.KeepWork = r.build.KeepWork
	if !r.dryRun {
		checkPrograms(ctx, r.build, r.env, problems)
	}
}

const noOutput = "name the directory to write, as in -o out"

// run runs a build that has no problems.
func (r *runner) run(ctx context.Context) error {
	plan.PrintNotices(r.build.Notices...)
	switch {
	case r.dryRun:
		return r.printCommands(ctx)
	case r.build.IsPartial():
		return r.buildPartial(ctx)
	}
	return r.buildUnlessUpToDate(ctx)
}

func (r *runner) printCommands(ctx context.Context) error {
	lines, err := step.Plan(r.command, r.build).DryRun(ctx, r.env)
	if err != nil {
		return err
	}
	fmt.Println(strings.Join(lines, "\n"))
	return nil
}

// applyVariables sets the flags that the environment asks for, and prints those flags.
func (b *build) applyVariables(flags *pflag.FlagSet) spec.Problems {
	fromFlags, _ := registry.Resolve(b.command, b.flags, thisMachine, nil) // the variables may solve the problems
	variables := &spec.Variables{Get: os.Getenv}
	b.command.ReadVariables(variables, fromFlags)
	applied := variables.Apply(flags, &b.flags)
	for _, remark := range applied.Remarks {
		fmt.Fprintln(os.Stderr, "--from-env:", remark)
	}
	if len(applied.Arguments) == 0 {
		fmt.Fprintln(os.Stderr, "--from-env: the environment asks for nothing")
	} else {
		fmt.Fprintln(os.Stderr, "--from-env:", source.MaskLogins(shellquote.Join(applied.Arguments...)))
	}
	return applied.Problems
}

// printKey reads none of the user's directories, because CI may not have made them yet, and Dagger does not upload
// them.
func (b *build) printKey(ofVariables spec.Problems) error {
	if err := ofVariables.Err(); err != nil {
		return err
	}
	b.flags.Wheels.Commit = ""
	// The shards of a build use the build's objects.
	b.flags.Shard = ""
	b.flags.Estimate = false
	for _, given := range b.flags.Sources {
		given.Dir = ""
		given.Patches = nil
	}
	r, problems := registry.Resolve(b.command, b.flags, spec.Unchecked(thisMachine.Platform), nil)
	if err := problems.Err(); err != nil {
		return err
	}
	fmt.Println(step.CacheKey(b.command, r))
	return nil
}
