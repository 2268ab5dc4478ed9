package cli

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/run"
	"dagger/kiln/internal/run/container"
	"dagger/kiln/internal/spec"
)

func TestEveryCommandIsADaggerFunction(t *testing.T) {
	// A container has no counterpart on the command line, and main.go has the function cache.
	commands, functions := []string{run.RuntimeCommand.Name}, []string{run.CacheCommand.Name}
	for _, parent := range rootCommand().Commands() {
		for _, command := range append(parent.Commands(), parent) {
			if !command.Hidden {
				commands = append(commands, strings.TrimPrefix(command.CommandPath(), "kiln "))
			}
		}
	}
	for _, function := range container.Functions {
		functions = append(functions, function.Name)
	}
	assert.ElementsMatch(t, commands, functions)
}

// A tool's container gets the function's arguments as a command line.
func TestEveryOptionOfAFunctionSurvivesTheCommandLine(t *testing.T) {
	for _, function := range container.Functions {
		var want, got spec.Call
		for _, option := range function.Options {
			if option.DaggerOnly {
				continue
			}
			switch option.In(&want).(type) {
			case *bool:
				option.Set(&want, true)
			case *int:
				option.Set(&want, 7)
			case *[]string, *spec.Paths:
				option.Set(&want, []string{"-" + option.Name, "second"})
			default:
				option.Set(&want, "-"+option.Name)
			}
		}
		cmd := newCommand(function.Command, &got, func(context.Context) error { return nil })
		cmd.SetArgs(append([]string{}, function.Words(want)...))
		require.NoError(t, cmd.Execute(), function.Name)
		assert.Equal(t, want, got, function.Name)
	}
}

func TestCcacheFlagsHaveTheHelpOfTheModulesConstructor(t *testing.T) {
	source, err := os.ReadFile("../../main.go")
	require.NoError(t, err)
	comments := strings.ReplaceAll(string(source), "\n\t// ", " ")
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	addCcacheFlags(flags, &ccache.Settings{})
	flags.VisitAll(func(flag *pflag.Flag) {
		help, value, hasDefault := strings.Cut(flag.Usage, " Default: ")
		pragma := " +optional"
		if hasDefault {
			pragma = ` +default="` + value + `"`
		}
		assert.Contains(t, comments, help+pragma)
	})
}
