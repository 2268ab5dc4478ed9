package artifact

import (
	"regexp"
	"strings"

	"dagger/kiln/internal/spec"
)

// Binding is a directory of a user's wheels or npm packages, which carry a tree's libraries.
type Binding struct{ spec.Settings }

// interpreter matches what a module for Windows imports from the program that loads it.
var interpreter = regexp.MustCompile(`(?i)^(python3\d*t?\.dll|node\.exe)$`)

// Promises states what docs/audit.md lists for a binding: a tree's rules hold inside each package.
func (b Binding) Promises() Promises {
	summary := "for Python " + strings.Join(b.Wheels.Pythons, ", ")
	if b.Wheels.Node {
		summary = "for Node.js"
	}
	// A package has its own OpenMP runtime.
	carried := b.Settings
	carried.OpenMP = false
	return Promises{
		Summary:         []string{summary},
		Target:          b.Target,
		Packed:          true,
		IsBinding:       true,
		IsProgram:       noPrograms,
		SystemLibraries: append(Tree{Settings: carried}.Promises().SystemLibraries, interpreter),
	}
}
