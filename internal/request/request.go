package request

import (
	"fmt"
	"slices"
	"strings"

	"dagger/kiln/internal/audit"
	"dagger/kiln/internal/manifest"
	"dagger/kiln/internal/recipe"
	"dagger/kiln/internal/source"
	"dagger/kiln/internal/stage"
	"dagger/kiln/internal/toolchain"
)

// Request is a build that can be done.
type Request struct {
	manifest.Request
	Toolchain toolchain.Spec
	// ggml comes from the first of Sources.
	Sources []Source
	// Credentials are the logins that were in the URLs of repositories and indexes. They are kept out of every stage.
	Credentials []string
	Jobs        int
	// Notices are what the user must hear before the build starts.
	Notices []string

	// A replay has the hash of the user's wheel, and the versions of published packages.
	wheelSHA256 string
	pins        []string
}

// Source is where one engine comes from: Repo and Ref, or the user's directory if those are empty.
type Source struct {
	Recipe    *recipe.Recipe
	Repo, Ref string
	// A replay has the commit of the repository, or the hash of the directory.
	Commit, SHA256 string
}

// Problems is everything that is wrong with a request, a line each.
type Problems []string

func (p Problems) Error() string {
	return "this request cannot be built\n  " + strings.Join(p, "\n  ")
}

// Add notes err, if there is one, against a flag.
func (p *Problems) Add(flag string, err error) {
	if err == nil {
		return
	}
	for line := range strings.Lines(err.Error()) {
		*p = append(*p, source.MaskLogins(flag+": "+strings.TrimSpace(line)))
	}
}

// Addf notes a problem with a flag.
func (p *Problems) Addf(flag, format string, args ...any) { p.Add(flag, fmt.Errorf(format, args...)) }

// Err is nil if there are no problems.
func (p Problems) Err() error {
	if len(p) == 0 {
		return nil
	}
	return p
}

func (p *Problems) oneOf(flag, value string, accepted []string) bool {
	ok := slices.Contains(accepted, value)
	if !ok {
		p.Addf(flag, "unknown value %q: choose from %s", value, strings.Join(accepted, ", "))
	}
	return ok
}

// Validate checks every option. The request is good only if there are no problems; the caller may add its own to them.
func Validate(o Options) (*Request, Problems) {
	var p Problems
	o = o.normalized()
	r := &Request{Jobs: o.Jobs}
	r.Command = o.Command
	switch {
	case BuildsWheels(o.Command):
		r.readWheels(o, &p)
	case o.Command == ROCSHMEM:
		r.readROCSHMEM(rocshmemOptions(o), &p)
	default:
		r.readTarget(o, &p)
		r.readEngines(o, &p)
		r.readCMakeArgs(o, &p)
		r.readFeatures(o, &p)
	}
	r.Waived = slices.Sorted(slices.Values(items(o.Waive)))
	for _, name := range r.Waived {
		p.oneOf("--waive", name, append(audit.Waivable(), stage.VersionsCheck))
	}
	if o.Jobs < 0 {
		p.Addf("--jobs", "%d is negative: give a count, or 0 to follow cores and memory", o.Jobs)
	}
	return r, p
}

// items flattens a list flag. People also separate with semicolons, as CMake does, and with spaces.
func items(values []string) []string {
	var all []string
	for _, item := range strings.FieldsFunc(strings.Join(values, ","), func(c rune) bool { return strings.ContainsRune(",; \t", c) }) {
		if !slices.Contains(all, item) {
			all = append(all, item)
		}
	}
	return all
}
