package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
)

// visitCommands calls visit for the command and for all below it, with their --help flags.
func visitCommands(command *cobra.Command, visit func(*cobra.Command)) {
	command.InitDefaultHelpFlag()
	visit(command)
	for _, sub := range command.Commands() {
		visitCommands(sub, visit)
	}
}

func TestHelpHasEveryFlagInShortListsOfShortLines(t *testing.T) {
	visitCommands(rootCommand(), func(command *cobra.Command) {
		help := command.UsageString()
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden {
				assert.Regexp(t, `(?m)^  (-\w,|   ) --`+flag.Name+` `, help, "add the flag to topics")
			}
		})
		for line := range strings.Lines(help) {
			assert.LessOrEqual(t, len(line), 101, line)
		}
		for section := range strings.SplitSeq(help, "\n\n") {
			assert.LessOrEqual(t, strings.Count(section, "\n      --"), longList, section)
		}
	})
}
