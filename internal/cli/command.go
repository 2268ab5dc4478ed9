package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"dagger/kiln/internal/spec"
)

// newCommand returns the command with the flags and the arguments of its options. They decode into call, and then do
// runs.
func newCommand(command spec.Command, call *spec.Call, do func(context.Context) error) *cobra.Command {
	words := strings.Fields(command.Name)
	cmd := &cobra.Command{Use: words[len(words)-1], Short: command.Summary, Example: command.Example}
	if command.DaggerName != "" {
		cmd.Aliases = []string{command.DaggerName}
	}
	cmd.Flags().SortFlags = false
	command.AddFlags(cmd.Flags(), call)
	arguments := command.Arguments()
	for _, option := range arguments {
		cmd.Use += " " + option.Argument
	}
	cmd.Args = cobra.NoArgs
	if len(arguments) > 0 {
		cmd.Args = cobra.ExactArgs(len(arguments))
	}
	isList := len(arguments) > 0 && strings.Contains(arguments[0].Argument, "...")
	switch {
	case isList && arguments[0].Required:
		cmd.Args = cobra.MinimumNArgs(1)
	case isList:
		cmd.Args = cobra.ArbitraryArgs
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		for i, option := range arguments {
			if isList {
				option.Set(call, args)
			} else {
				option.Set(call, args[i])
			}
		}
		return do(cmd.Context())
	}
	return cmd
}

// tool is newCommand for a command that builds nothing. flags ends its usage line.
func tool(command spec.Command, flags string, do func(context.Context, spec.Run) error) *cobra.Command {
	var call spec.Call
	cmd := newCommand(command, &call, func(ctx context.Context) error { return do(ctx, call.Run) })
	cmd.Use = strings.TrimSpace(cmd.Use + " " + flags)
	return cmd
}

func printText(text string, err error) error {
	fmt.Print(text)
	return err
}
