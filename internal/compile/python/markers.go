package python

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"dagger/kiln/internal/output/wheel"
	"dagger/kiln/internal/sys/proc"
)

//go:embed markers.py
var markersScript string

// Interpreter is the prefix of a locked Python, whose packaging library parses requirements. Markers are evaluated for
// that Python's version and platform, so it must be the Python that the wheel is for.
type Interpreter string

// dependency is one parsed requirement. Versions is empty if any version is allowed.
type dependency struct {
	Extras   []string
	Versions string
}

// requirementsFor returns the entries that require the named package, except those whose marker is false and those that
// give a URL. extra is the extra that lists the entries, or empty.
func (i Interpreter) requirementsFor(ctx context.Context, entries []string, name, extra string) ([]dependency, error) {
	entries = naming(entries, name)
	if len(entries) == 0 {
		return nil, nil
	}
	request, err := json.Marshal(map[string]any{"entries": entries, "extra": extra})
	if err != nil {
		return nil, err
	}
	args := []string{filepath.Join(string(i), "bin", "python"), "-I", "-B", "-c", markersScript}
	out, err := proc.Command{Args: args, Env: []string{}, Stdin: string(request)}.Output(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w\ncheck that the requirements for %s follow PEP 508", err, name)
	}
	var found []dependency
	err = json.Unmarshal([]byte(out), &found)
	return found, err
}

var requirementName = regexp.MustCompile(`[\w.-]+`)

// naming returns the entries that start with a package's name. It needs no Python, because a source is checked before
// one is installed.
func naming(entries []string, name string) []string {
	return slices.DeleteFunc(slices.Clone(entries), func(entry string) bool {
		return wheel.Normalize(requirementName.FindString(entry)) != wheel.Normalize(name)
	})
}
