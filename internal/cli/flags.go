package cli

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/run"
)

// addCcacheFlags adds the flags that Dagger takes before the function's name. A test keeps their help equal to the
// comments in main.go.
func addCcacheFlags(flags *pflag.FlagSet, s *ccache.Settings) {
	flags.StringVar(&s.Remote, "ccache-remote", "",
		"A server that shares compiled objects between machines: redis://HOST or http://HOST/PATH. "+
			"If the server fails, the build goes on without it.")
	flags.BoolVar(&s.ReadOnly, "ccache-read-only", false,
		"Read objects from the remote but write none, as a pull request should.")
	flags.StringVar(&s.Size, "ccache-size", "",
		"The size limit for compiled objects on this machine. Default: "+ccache.DefaultSize)
}

var bareDefinition = regexp.MustCompile(`unknown shorthand flag: 'D' in (-D.*)`)

func flagError(cmd *cobra.Command, err error) error {
	match := bareDefinition.FindStringSubmatch(err.Error())
	if match == nil || cmd.Flags().Lookup("cmake-args") == nil {
		return run.UsageError{fmt.Sprintf("%v: see `%s --help`", err, cmd.CommandPath())}
	}
	example := match[1]
	if !strings.Contains(example, "=") {
		example = "-DNAME=VALUE"
	}
	return run.UsageError{fmt.Sprintf("%s is for CMake: write --cmake-args %q, with several in the same quotes",
		match[1], example)}
}
