package main

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"dagger/kiln/internal/recipe"
	"dagger/kiln/internal/request"
	"dagger/kiln/internal/target"
)

// words is a string flag with a shell's quoting. Each use of the flag adds to the earlier ones.
type words string

func (w *words) String() string { return string(*w) }
func (w *words) Type() string   { return "string" }

func (w *words) Set(value string) error {
	if *w != "" {
		*w += " "
	}
	*w += words(value)
	return nil
}

// checkTurnedOff looks for a switch that the user set to false and another flag turns on.
func checkTurnedOff(flags *pflag.FlagSet, r *request.Request, problems *request.Problems) {
	isOff := func(name string) bool { return flags.Changed(name) && flags.Lookup(name).Value.String() == "false" }
	for backend, profile := range map[string]string{target.CUDA: recipe.ProfileCUDA, target.ROCm: recipe.ProfileROCm} {
		switch {
		case !isOff(backend):
		case r.Wheels != nil && r.Wheels.Profile == profile:
			problems.Addf("--"+backend, "it is false, and --profile turns %s on: drop one of the two", backend)
		case r.Has(backend):
			problems.Addf("--"+backend, "it is false, and --backends turns %s on: drop one of the two", backend)
		}
	}
	if isOff("shared") && r.Shared {
		r.Notices = append(r.Notices, "--shared=false has no effect, since --cpu all and SYCL need shared libraries")
	}
	if isOff("webp") && r.WebP {
		r.Notices = append(r.Notices, "--webp=false has no effect, since --webm needs WebP")
	}
}

var bareDefinition = regexp.MustCompile(`unknown shorthand flag: 'D' in (-D.*)`)

func flagError(cmd *cobra.Command, err error) error {
	if match := bareDefinition.FindStringSubmatch(err.Error()); match != nil && cmd.Flags().Lookup("cmake-args") != nil {
		example := match[1]
		if !strings.Contains(example, "=") {
			example = "-DNAME=VALUE"
		}
		return misuse{fmt.Sprintf("%s is for CMake: write --cmake-args %q, with several in the same quotes", match[1], example)}
	}
	return misuse{fmt.Sprintf("%v: see `%s --help`", err, cmd.CommandPath())}
}
