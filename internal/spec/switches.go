package spec

import (
	"slices"

	"github.com/spf13/pflag"

	"dagger/kiln/internal/target/backend"
)

// TurnedOff names the flags that the user set to false.
func TurnedOff(flags *pflag.FlagSet) []string {
	var names []string
	flags.Visit(func(flag *pflag.Flag) {
		if flag.Value.String() == "false" {
			names = append(names, flag.Name)
		}
	})
	return names
}

// CheckTurnedOff looks for a switch that the user set to false although another flag turns the switch on. Dagger's
// arguments cannot tell such a switch from a switch that was not given.
func (c Command) CheckTurnedOff(turnedOff []string, r *Resolved, problems *Problems) {
	for _, option := range c.Options {
		if !slices.Contains(turnedOff, option.Name) {
			continue
		}
		isBackend := backend.Find(option.Name) != nil
		switch {
		case option.ImpliedBy != "" && option.IsSet(&r.Build):
			r.Notify(option.Flag() + "=false has no effect, since " + option.ImpliedBy)
		case isBackend && r.Wheels.Profile == option.Name:
			problems.Addf(option.Flag(), "it is false, and --profile turns %s on: drop one of the two", option.Name)
		case isBackend && slices.Contains(r.Backends, option.Name):
			problems.Addf(option.Flag(), "it is false, and --backends turns %s on: drop one of the two", option.Name)
		}
	}
}
