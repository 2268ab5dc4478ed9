package cli

import (
	"fmt"
	"os"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/run"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/step"
)

// build is one build command with its flags.
type build struct {
	command engine.Command
	call    spec.Call

	fromEnv, printsKey bool
}

const dryRunHelp = "Print the commands of the build, and change nothing."

// keyFlag is hidden. It makes a build command print its cache key.
const keyFlag = "print-cache-key"

func buildCommand(command engine.Command) *cobra.Command {
	b := &build{command: command}
	cmd := newCommand(command.Command, &b.call, nil)
	cmd.Use, cmd.Args, cmd.RunE = cmd.Use+" -o DIR", cobra.ArbitraryArgs, b.run
	flags := cmd.Flags()
	flags.BoolVar(&b.fromEnv, "from-env", false,
		"Read the variables of the scripts that kiln replaces, and print the flags that they stand for.")
	flags.BoolVar(&b.call.Run.DryRun, "dry-run", false, dryRunHelp)
	addCcacheFlags(flags, &b.call.Run.Ccache)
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
	job, ofFlags := run.Resolve(b.command, b.call, thisMachine)
	problems = append(problems, ofFlags...)
	for _, arg := range args {
		problems.Addf(arg, "this command takes only flags: "+
			"put commas between a list's items, and quotes around --cmake-args")
	}
	b.command.CheckTurnedOff(spec.TurnedOff(cmd.Flags()), &job.Build, &problems)
	return run.Build(cmd.Context(), local{}, job, problems)
}

// applyVariables sets the flags that the environment asks for, and prints those flags.
func (b *build) applyVariables(flags *pflag.FlagSet) spec.Problems {
	fromFlags, _ := registry.Resolve(b.command, b.call.Build, thisMachine, nil) // the variables may solve its problems
	variables := &spec.Variables{Get: os.Getenv}
	b.command.ReadVariables(variables, fromFlags)
	applied := variables.Apply(flags, &b.call.Build)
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
	flags := b.call.Build
	flags.Wheels.Commit = ""
	// The shards of a build use the build's objects.
	flags.Shard = ""
	flags.Estimate = false
	for _, given := range flags.Sources {
		given.Dir = ""
		given.Patches = nil
	}
	r, problems := registry.Resolve(b.command, flags, spec.Unchecked(thisMachine.Platform), nil)
	if err := problems.Err(); err != nil {
		return err
	}
	fmt.Println(step.CacheKey(b.command, r))
	return nil
}
