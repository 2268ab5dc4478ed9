package spec

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"
)

// Variables translates the variables of the scripts that kiln replaces into flags. Each command reads its own
// variables through these methods.
type Variables struct {
	// Get returns a variable's value.
	Get func(name string) string

	assignments []Assignment
	errs        []error
}

// Assignment is the flag that one variable asks for.
type Assignment struct {
	Variable string
	// Flag has no dashes. Value is empty for a switch. If Flag is empty, Value says why the variable is not used.
	Flag, Value string
}

// Add makes a variable ask for a flag.
func (v *Variables) Add(variable, flag, value string) {
	v.assignments = append(v.assignments, Assignment{Variable: variable, Flag: flag, Value: value})
}

// Failf reports a variable that kiln cannot follow.
func (v *Variables) Failf(format string, args ...any) {
	v.errs = append(v.errs, fmt.Errorf(format, args...))
}

// Copy passes a variable's value to a flag.
func (v *Variables) Copy(variable, flag string) {
	if v.Get(variable) != "" {
		v.Add(variable, flag, v.Get(variable))
	}
}

// Define passes a variable's value to a CMake variable, and reports whether there was a value.
func (v *Variables) Define(variable, name string) bool {
	value := v.Get(variable)
	if value != "" {
		v.Add(variable, "cmake-args", shellquote.Join("-D"+name+"="+value))
	}
	return value != ""
}

// When adds the flag if the variable is on, and reports whether the variable is on.
func (v *Variables) When(variable, flag, value string) bool {
	on, _ := v.Bool(variable)
	if on {
		v.Add(variable, flag, value)
	}
	return on
}

// AskFor reports whether a variable that has been read asks for a flag.
func (v *Variables) AskFor(flag string) bool {
	return slices.ContainsFunc(v.assignments, func(a Assignment) bool { return a.Flag == flag })
}

// Bool reads a variable that is on or off.
func (v *Variables) Bool(variable string) (on, isSet bool) {
	value := v.Get(variable)
	switch strings.ToLower(strings.TrimSpace(value)) {
	case "1", "true", "on", "yes":
		return true, true
	case "0", "false", "off", "no":
		return false, true
	case "":
	default:
		v.Failf("%s=%q is neither on nor off: use 1 or 0", variable, value)
	}
	return false, false
}

// HasCheckout reports whether a variable names a directory with files. The scripts cloned into that directory when it
// was missing, but kiln has its own cache for clones.
func (v *Variables) HasCheckout(variable string) bool {
	entries, _ := os.ReadDir(v.Get(variable))
	return len(entries) > 0
}

// Result returns what the variables ask for, sorted by flag.
func (v *Variables) Result() ([]Assignment, error) {
	slices.SortStableFunc(v.assignments, func(a, b Assignment) int { return strings.Compare(a.Flag, b.Flag) })
	return v.assignments, errors.Join(v.errs...)
}

// Applied is what Apply did.
type Applied struct {
	// Arguments are the flags that the variables stood for.
	Arguments []string
	// Remarks name the variables that had no effect.
	Remarks  []string
	Problems Problems
}

// Apply decodes the variables into b, through the flags that AddFlags bound to b. A flag that the user gave wins over a
// variable, except that CMake arguments add up.
func (v *Variables) Apply(flags *pflag.FlagSet, b *Build) Applied {
	var applied Applied
	assignments, err := v.Result()
	applied.Problems.Add("--from-env", err)
	overridden := overriddenFlags(flags)
	var cmakeArgs []string
	for _, a := range assignments {
		switch {
		case a.Flag == "":
			applied.Remarks = append(applied.Remarks, a.Variable+" is not used: "+a.Value)
		case a.Flag == "cmake-args":
			cmakeArgs = append(cmakeArgs, a.Value)
		case overridden[a.Flag]:
			applied.Remarks = append(applied.Remarks, "a flag overrides "+a.Variable)
		case a.Value == "":
			applied.Arguments = append(applied.Arguments, "--"+a.Flag)
			applied.Problems.Add(a.Variable, flags.Set(a.Flag, "true"))
		default:
			applied.Arguments = append(applied.Arguments, "--"+a.Flag, a.Value)
			applied.Problems.Add(a.Variable, flags.Set(a.Flag, a.Value))
		}
	}
	if len(cmakeArgs) > 0 {
		text := strings.Join(cmakeArgs, " ")
		applied.Arguments = append(applied.Arguments, "--cmake-args", text)
		b.CMakeArgs = Words(text) + " " + b.CMakeArgs
	}
	return applied
}

// overriddenFlags lists the flags that variables may not set. A source is either a directory or a repository, so a flag
// for one kind also overrides the variables for the other kind.
func overriddenFlags(flags *pflag.FlagSet) map[string]bool {
	overridden := map[string]bool{}
	flags.Visit(func(flag *pflag.Flag) { overridden[flag.Name] = true })
	flags.VisitAll(func(flag *pflag.Flag) {
		prefix, isRepo := strings.CutSuffix(flag.Name, "repo")
		if !isRepo {
			return
		}
		if flags.Changed(prefix+"source") || flags.Changed(prefix+"repo") || flags.Changed(prefix+"ref") {
			overridden[prefix+"source"] = true
			overridden[prefix+"commit"] = true
		}
		if flags.Lookup(prefix+"source").Value.String() != "" {
			overridden[prefix+"repo"] = true
			overridden[prefix+"ref"] = true
		}
	})
	return overridden
}
