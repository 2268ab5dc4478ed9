package cmake

import (
	"regexp"
	"strings"
)

// Switch returns the argument that turns an option on or off.
func Switch(option string, on bool) string {
	if on {
		return "-D" + option + "=ON"
	}
	return "-D" + option + "=OFF"
}

// List returns the argument that sets a variable to a list.
func List(name string, items ...string) string { return "-D" + name + "=" + strings.Join(items, ";") }

var falseValue = regexp.MustCompile(`(?i)^(|0|off|no|n|false|ignore|(.*-)?notfound)$`)

// IsTrue reports whether CMake reads a variable with this value as true.
func IsTrue(value string) bool { return !falseValue.MatchString(value) }

// DefinedNames lists the variables that the arguments define.
func DefinedNames(args []string) []string {
	var names []string
	for _, arg := range args {
		definition, isDefinition := ParseDefinition(arg)
		if isDefinition {
			names = append(names, definition.Name)
		}
	}
	return names
}
