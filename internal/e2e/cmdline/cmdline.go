// Package cmdline resolves command lines for tests, on a machine that has no real files.
package cmdline

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/target/platform"
)

// Host returns a machine of that platform, or of Dagger's platform for "". On the machine, the directory or file "any"
// has every file, and a directory such as "a:b" has the files a and b.
func Host(name string) spec.Host {
	return spec.Host{
		Platform: cmp.Or(name, platform.Default.Name),
		Contains: func(dir spec.Directory, name string) bool {
			return dir == "any" || slices.Contains(strings.Split(string(dir), ":"), name)
		},
		IsFile: func(file spec.File) bool { return file == "any" },
	}
}

// Parse decodes a command's flags.
func Parse(t require.TestingT, command spec.Command, args ...string) spec.Build {
	var call spec.Call
	flags := pflag.NewFlagSet(command.Name, pflag.ContinueOnError)
	command.AddFlags(flags, &call)
	require.NoError(t, flags.Parse(args))
	return call.Build
}

// Result is a resolved command line.
type Result struct {
	Of engine.Command
	spec.Resolved
	Problems spec.Problems
}

// Resolve resolves a line such as "build-llama --cuda". The line may start with the machine's platform.
func Resolve(t require.TestingT, line string) Result {
	words, err := shellquote.Split(line)
	require.NoError(t, err)
	host := Host("")
	if strings.Contains(words[0], "/") {
		host = Host(words[0])
		words = words[1:]
	}
	command, err := registry.Build(words[0])
	require.NoError(t, err)
	r, problems := registry.Resolve(command, Parse(t, command.Command, words[1:]...), host, nil)
	return Result{Of: command, Resolved: r, Problems: problems}
}

// Valid is Resolve for a line that must have no problems.
func Valid(t require.TestingT, line string) Result {
	result := Resolve(t, line)
	require.Empty(t, result.Problems, line)
	return result
}
