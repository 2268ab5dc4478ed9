// Package project reads a project file, whose targets are builds, and the lock that pins the targets' sources.
package project

import (
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/spec"
)

// Project is the content of a project file.
type Project struct {
	// Path is the file's path.
	Path string
	// Targets are in the file's order.
	Targets []Target
	// Notices are shown to the user.
	Notices []string
}

// LockPath returns the path of a project file's lock: kiln.lock for kiln.toml.
func LockPath(path string) string { return strings.TrimSuffix(path, ".toml") + ".lock" }

// The tables of a project file.
const (
	sourcesKey  = "sources"
	defaultsKey = "defaults"
	targetsKey  = "targets"
)

// reader turns the tables into targets.
type reader struct {
	dir                        string
	sources, defaults, targets []node
	// isUsed has the joined paths of the defaults and the tables of sources that some target has read.
	isUsed  map[string]bool
	notices []string
}

// Read reads the project file at path from in. The error is Errors.
func Read(path string, in io.Reader) (*Project, error) {
	top, err := readDocument(path, in)
	if err != nil {
		return nil, err
	}
	r := &reader{dir: filepath.Dir(path), isUsed: map[string]bool{}}
	r.readTables(top)
	if len(r.targets) > maxTargets {
		return nil, Errors{fmt.Sprintf("%s: it is over the limit of %d targets: split it into several project files",
			path, maxTargets)}
	}
	p := &Project{Path: path}
	for _, table := range r.targets {
		checkName(table, p.Targets)
		p.Targets = append(p.Targets, r.readTarget(table))
	}
	if len(top.doc.errors) == 0 {
		r.checkUnused(p.Targets)
	}
	if len(top.doc.errors) > 0 {
		return nil, top.doc.errors
	}
	if len(p.Targets) == 0 {
		return nil, Errors{path + `: it has no target: add a table such as [targets.linux], with build = "llama"`}
	}
	p.Notices = r.notices
	return p, nil
}

func (r *reader) readTables(top node) {
	for _, table := range top.children() {
		if _, isOption := findOption(allOptions(), table.key()); isOption || table.key() == buildKey {
			table.failf("%s is outside any table: move it below [defaults] or [targets.NAME]", table.key())
			continue
		}
		switch {
		case !table.isKnown("table", []string{sourcesKey, defaultsKey, targetsKey}):
		case table.key() == sourcesKey:
			r.readSources(table)
		case table.key() == defaultsKey:
			r.defaults = knownEntries(table, allOptions())
			r.checkTypes(r.defaults, allOptions())
		default:
			r.targets = table.children()
		}
	}
}

func (r *reader) readSources(sources node) {
	for _, table := range sources.children() {
		if !table.isKnown("engine", engineNames()) {
			continue
		}
		options := sourceOptions(table.key())
		for _, entry := range table.children() {
			entry.isKnown("key", keysOf(options))
		}
		r.checkTypes(table.children(), options)
		r.sources = append(r.sources, table)
	}
}

// checkTypes checks values that no target may happen to read.
func (r *reader) checkTypes(entries []node, options []spec.Option) {
	for _, entry := range entries {
		if option, isOption := findOption(options, entry.key()); isOption {
			entry.assign(option, &spec.Build{}, r.dir)
		}
	}
}

// knownEntries returns the entries that set buildKey or one of the options, and reports the other entries.
func knownEntries(table node, options []spec.Option) []node {
	var known []node
	keys := append(keysOf(options), buildKey)
	for _, entry := range table.children() {
		_, isOfAnotherCommand := findOption(allOptions(), entry.key())
		switch {
		case isRunOption(entry.key()):
			entry.failf("%s is for one run: drop it, and pass --%[1]s to `kiln build`", entry.key())
		case isOfAnotherCommand && !slices.Contains(keys, entry.key()):
			entry.failf("this target's build has no option %s: %s", entry.key(), suggest(entry.key(), keys))
		case entry.isKnown("key", keys):
			known = append(known, entry)
		}
	}
	return known
}

// TargetName matches the names that suit a directory and a CI job.
var TargetName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$`)

func checkName(table node, earlier []Target) {
	name := table.key()
	if !TargetName.MatchString(name) || strings.HasSuffix(name, ".lock") {
		table.failf("%.120q cannot name a target's directory: use letters, digits, dots and dashes", name)
	}
	for _, other := range earlier {
		if strings.EqualFold(other.Name, name) {
			table.failf("%s and %s would be one directory on macOS and Windows: rename one", other.Name, name)
		}
	}
}

func (r *reader) readTarget(table node) Target {
	t := Target{Name: table.key()}
	entries := slices.Concat(table.children(), r.defaults)
	i := slices.IndexFunc(entries, func(entry node) bool { return entry.key() == buildKey })
	if i < 0 {
		knownEntries(table, allOptions())
		table.failf("the target %.64q does not say what to build: add %s = \"NAME\", with one of %s",
			t.Name, buildKey, strings.Join(buildNames(), ", "))
		return t
	}
	name := strings.TrimPrefix(strings.ToLower(entries[i].text(entries[i].value)), commandPrefix)
	var err error
	t.Command, err = registry.Build(commandPrefix + name)
	if err != nil {
		entries[i].failf("unknown build %.64q: %s", name, suggest(name, buildNames()))
		return t
	}
	r.inherit(&t, table)
	return t
}

// Check returns the problems that the targets have on every machine.
func (p *Project) Check() error {
	var all Errors
	for _, target := range p.Targets {
		for _, problem := range target.problemsEverywhere() {
			all = append(all, fmt.Sprintf("%s: the target %s: %s", p.Path, target.Name, source.MaskLogins(problem)))
		}
	}
	if all == nil {
		return nil
	}
	return all
}

// Select returns the named targets, or all targets if there are no names.
func (p *Project) Select(names []string) ([]Target, error) {
	if len(names) == 0 {
		return p.Targets, nil
	}
	var known []string
	for _, target := range p.Targets {
		known = append(known, target.Name)
	}
	var selected []Target
	var problems Errors
	for _, name := range spec.Items(names...) {
		i := slices.Index(known, name)
		if i < 0 {
			problems = append(problems,
				fmt.Sprintf("%s has no target %.64q: %s", p.Path, name, suggest(name, known)))
			continue
		}
		selected = append(selected, p.Targets[i])
	}
	if problems != nil {
		return nil, problems
	}
	return selected, nil
}
