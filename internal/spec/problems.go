package spec

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/internal/input/source"
)

// Problems lists everything that is wrong with a build, one line for each problem.
type Problems []string

func (p Problems) Error() string {
	return "this request cannot be built\n  " + strings.Join(p, "\n  ")
}

// Err returns nil if there are no problems.
func (p Problems) Err() error {
	if len(p) == 0 {
		return nil
	}
	return p
}

// Add reports err against a flag, unless err is nil.
func (p *Problems) Add(flag string, err error) {
	if err == nil {
		return
	}
	for line := range strings.Lines(err.Error()) {
		*p = append(*p, source.MaskLogins(flag+": "+strings.TrimSpace(line)))
	}
}

// AddLines reports each line of an error whose lines name their own flags, unless err is nil.
func (p *Problems) AddLines(err error) {
	if err != nil {
		*p = append(*p, strings.Split(err.Error(), "\n")...)
	}
}

// Addf reports a problem with a flag.
func (p *Problems) Addf(flag, format string, args ...any) { p.Add(flag, fmt.Errorf(format, args...)) }

// CheckOneOf reports a value that is not accepted, and returns whether the value is accepted.
func (p *Problems) CheckOneOf(flag, value string, accepted []string) bool {
	ok := slices.Contains(accepted, value)
	if !ok {
		p.Addf(flag, "unknown value %q: choose from %s", value, strings.Join(accepted, ", "))
	}
	return ok
}

// CheckAbsolute reports a relative path.
func (p *Problems) CheckAbsolute(flag, path string) {
	if path != "" && !filepath.IsAbs(path) {
		p.Addf(flag, "%q is relative, and the build runs in its own directory: give an absolute path", path)
	}
}

// Feature is something that a build may lack, such as CUDA, and the flags that enable it.
type Feature struct{ Name, Flags string }

// CheckUnused reports a flag that was given although the build lacks the feature that the flag is for.
func (p *Problems) CheckUnused(missing Feature, flag string, given bool) {
	if given {
		p.Addf(flag, "this is a build without %s: add %s, or drop %s", missing.Name, missing.Flags, flag)
	}
}
