package proc

import (
	"slices"
	"strings"
)

// Lookup returns a variable's value in an environment. Of two entries with one name, the later entry counts.
func Lookup(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}
