package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"

	"dagger/kiln/internal/fromenv"
	"dagger/kiln/internal/request"
	"dagger/kiln/internal/source"
)

// applyEnv sets the flags that the environment asks for, and prints them. A flag that the user gave wins,
// except that CMake arguments add up.
func (b *build) applyEnv(flags *pflag.FlagSet) (problems request.Problems) {
	given := map[string]bool{}
	flags.Visit(func(flag *pflag.Flag) { given[flag.Name] = true })
	// A source is either a directory or a repository, so one of its flags overrides the variables for all.
	for _, source := range b.sources {
		if given[source.prefix+"source"] || given[source.prefix+"repo"] || given[source.prefix+"ref"] {
			given[source.prefix+"source"], given[source.prefix+"commit"] = true, true
		}
		if source.dir != "" {
			given[source.prefix+"ref"], given[source.prefix+"repo"] = true, true
		}
	}

	sofar, _ := validate(b.options, b.sources...)
	wanted, err := fromenv.Read(os.Getenv, sofar.Request)
	problems.Add("--from-env", err)
	var equivalent, cmakeArgs []string
	for _, flag := range wanted {
		switch {
		case flag.Name == "":
			fmt.Fprintf(os.Stderr, "--from-env: %s is not used: %s\n", flag.Variable, flag.Value)
		case flag.Name == "cmake-args":
			cmakeArgs = append(cmakeArgs, flag.Value)
		case given[flag.Name]:
			fmt.Fprintf(os.Stderr, "--from-env: a flag overrides %s\n", flag.Variable)
		case flag.Value == "":
			equivalent = append(equivalent, "--"+flag.Name)
			problems.Add(flag.Variable, flags.Set(flag.Name, "true"))
		default:
			equivalent = append(equivalent, "--"+flag.Name, flag.Value)
			problems.Add(flag.Variable, flags.Set(flag.Name, flag.Value))
		}
	}
	if text := strings.Join(cmakeArgs, " "); text != "" {
		equivalent = append(equivalent, "--cmake-args", text)
		b.options.CMakeArgs = text + " " + b.options.CMakeArgs
	}
	if len(equivalent) == 0 {
		fmt.Fprintln(os.Stderr, "--from-env: the environment asks for nothing")
	} else {
		fmt.Fprintln(os.Stderr, "--from-env:", source.MaskLogins(shellquote.Join(equivalent...)))
	}
	return problems
}
