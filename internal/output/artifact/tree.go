package artifact

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/target/backend"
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
	gnuOpenMP        = regexp.MustCompile(`^libgomp\.so\.1$`)
	sanitizerRuntime = regexp.MustCompile(`^lib(a|t|l|ub)san\.so\.`)
	openSSL          = regexp.MustCompile(`^lib(ssl|crypto)\.so\.3$`)
)

// Promises states what docs/audit.md lists for a tree.
func (t Tree) Promises() Promises {
	kind := "static libraries"
	if t.Shared {
		kind = "shared libraries"
	}
	promises := Promises{
		Summary:         slices.Concat([]string{kind}, t.summary()),
		Target:          t.Target,
		IsProgram:       t.isProgram,
		Kernels:         map[*backend.Backend]*regexp.Regexp{},
		SystemLibraries: []*regexp.Regexp{t.Platform().OS.SystemLibraries},
		OwnLibraries:    t.OwnLibraries,
		Consumer:        t.Consumer,
		LibSuffix:       t.LibSuffix,
	}
	if t.OpenMP {
		promises.SystemLibraries = append(promises.SystemLibraries, gnuOpenMP)
	}
	if t.OpenSSL {
		promises.SystemLibraries = append(promises.SystemLibraries, openSSL)
	}
	for _, enabled := range t.EnabledBackends() {
		if enabled.SystemLibraries != nil {
			promises.SystemLibraries = append(promises.SystemLibraries, enabled.SystemLibraries)
		}
	}
	if t.Consumer != nil && t.Consumer.Sanitized {
		promises.SystemLibraries = append(promises.SystemLibraries, sanitizerRuntime)
	}
	for _, candidate := range backend.All {
		if candidate.Kernels != nil {
			promises.Kernels[candidate] = candidate.Kernels
		}
	}
	maps.Copy(promises.Kernels, t.Kernels)
	return promises
}

func (t Tree) summary() []string {
	var phrases []string
	if t.BuildType != "" {
		phrases = append(phrases, t.BuildType)
	}
	for _, name := range t.Sanitize {
		phrases = append(phrases, name+" sanitizer")
	}
	if t.HasAllPrograms() {
		phrases = append(phrases, "all programs")
	}
	return append(phrases, t.NamedPrograms()...)
}

func (t Tree) isProgram(file string) bool {
	dir, name := path.Split(file)
	name = strings.TrimSuffix(name, t.Platform().OS.ProgramSuffix)
	isWanted := t.HasAllPrograms() || slices.Contains(t.Programs, name)
	return dir == "bin/" && isWanted || slices.Contains(t.InstalledPrograms, name)
}
