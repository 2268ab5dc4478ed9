package artifact

import (
	"maps"
	"path"
	"regexp"
	"slices"

	"dagger/kiln/internal/backend"
	"dagger/kiln/internal/spec"
)

// Tree is a directory of libraries, headers and programs that links wherever it is moved.
type Tree struct {
	spec.Settings
	// InstalledPrograms names the programs that the tree has in a directory of upstream's choice.
	InstalledPrograms []string
	// Kernels replaces the backends' own patterns.
	Kernels map[*backend.Backend]*regexp.Regexp
	// OwnLibraries and Consumer are as in Promises.
	OwnLibraries []string
	Consumer     *Consumer
}

var (
	gnuOpenMP = regexp.MustCompile(`^libgomp\.so\.1$`)
	openSSL   = regexp.MustCompile(`^lib(ssl|crypto)\.so\.3$`)
)

// Promises states what docs/audit.md lists for a tree.
func (t Tree) Promises() Promises {
	kind := "static libraries"
	if t.Shared {
		kind = "shared libraries"
	}
	promises := Promises{
		Summary:         append([]string{kind}, t.Programs...),
		Target:          t.Target,
		IsProgram:       t.isProgram,
		Kernels:         map[*backend.Backend]*regexp.Regexp{},
		SystemLibraries: []*regexp.Regexp{t.Platform().OS.SystemLibraries},
		OwnLibraries:    t.OwnLibraries,
		Consumer:        t.Consumer,
	}
	if t.OpenMP {
		promises.SystemLibraries = append(promises.SystemLibraries, gnuOpenMP)
	}
	if t.OpenSSL {
		promises.SystemLibraries = append(promises.SystemLibraries, openSSL)
	}
	for _, enabled := range t.EnabledBackends() {
		promises.SystemLibraries = append(promises.SystemLibraries, enabled.SystemLibraries)
	}
	for _, candidate := range backend.All {
		if candidate.Kernels != nil {
			promises.Kernels[candidate] = candidate.Kernels
		}
	}
	maps.Copy(promises.Kernels, t.Kernels)
	return promises
}

func (t Tree) isProgram(file string) bool {
	dir, name := path.Split(file)
	return dir == "bin/" && slices.Contains(t.Programs, name) || slices.Contains(t.InstalledPrograms, name)
}
