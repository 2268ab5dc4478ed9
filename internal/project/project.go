// Package project reads a project file, whose targets are builds, and the lock that pins the targets' sources.
package project

import (
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/spec"
)

// Project is the content of a project file.
type Project struct {
	// Path is the file's path.
	Path string
	// Targets are in the file's order, but the bindings' targets come last.
	Targets  []Target
	Packages []Package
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
	bindingsKey = "bindings"
	packagesKey = "packages"
)

// reader turns the tables into targets.
type reader struct {
	dir                        string
	sources, defaults, targets []node
	bindings, packages         []node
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
	p := &Project{Path: path}
	if !r.readProject(p) {
		return nil, Errors{fmt.Sprintf("%s: it is over the limit of %d targets: split it into several project files",
			path, maxTargets)}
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

// readProject reports whether the project keeps to maxTargets.
func (r *reader) readProject(p *Project) bool {
	if len(r.targets)+len(r.bindings)+len(r.packages) > maxTargets {
		return false
	}
	hasRelease := r.bindings != nil || r.packages != nil
	add := func(table node, t Target) bool {
		checkName(table, t, p.Targets)
		if hasRelease && strings.EqualFold(t.Name, ReleaseDir) {
			table.failf("%s is the directory of the project's packages: rename the target", t.Name)
		}
		p.Targets = append(p.Targets, t)
		return len(p.Targets) <= maxTargets
	}
	var doc *document
	for _, table := range r.targets {
		doc = table.doc
		for _, v := range expand(table) {
			if !add(table, r.readTarget(v)) {
				return false
			}
		}
	}
	// The rest resolves the targets, which must be whole.
	if doc == nil || len(doc.errors) > 0 {
		return true
	}
	r.checkUnused(p.Targets)
	trees := slices.Clone(p.Targets)
	for _, table := range r.bindings {
		for _, t := range r.readBinding(table, trees) {
			if !add(table, t) {
				return false
			}
		}
	}
	for _, table := range r.packages {
		p.Packages = append(p.Packages, r.readPackage(table, trees))
	}
	return true
}

func (r *reader) readTables(top node) {
	for _, table := range top.children() {
		if _, isOption := findOption(allOptions(), table.key()); isOption || table.key() == buildKey {
			table.failf("%s is outside any table: move it below [defaults] or [targets.NAME]", table.key())
			continue
		}
		switch {
		case !table.isKnown("table", []string{sourcesKey, defaultsKey, targetsKey, bindingsKey, packagesKey}):
		case table.key() == sourcesKey:
			r.readSources(table)
		case table.key() == defaultsKey:
			r.defaults = knownEntries(table, allOptions())
			r.checkTypes(r.defaults, allOptions())
		case table.key() == bindingsKey:
			r.bindings = table.children()
		case table.key() == packagesKey:
			r.packages = table.children()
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
func knownEntries(table node, options []spec.Option, otherKeys ...string) []node {
	var known []node
	keys := slices.Concat(keysOf(options), []string{buildKey}, otherKeys)
	for _, entry := range table.children() {
		_, isOfAnotherCommand := findOption(allOptions(), entry.key())
		switch {
		case isRunOption(entry.key()):
			entry.failf("%s is for one run: drop it, and pass --%[1]s to `kiln build`", entry.key())
		case (entry.key() == matrixKey || entry.key() == runnerKey) && !slices.Contains(keys, entry.key()):
			entry.failf("%s belongs in a target's own table: move it below [targets.NAME]", entry.key())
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

func checkName(table node, t Target, earlier []Target) {
	name := t.Name
	if !TargetName.MatchString(name) || strings.HasSuffix(name, ".lock") {
		table.failf("%.120q cannot name a target's directory: use letters, digits, dots and dashes", name)
	}
	for _, other := range earlier {
		if other.Name == name {
			table.failf("two targets would be named %s: rename a table, or drop a repeated value", name)
		} else if strings.EqualFold(other.Name, name) {
			table.failf("%s and %s would be one directory on macOS and Windows: rename one", other.Name, name)
		}
		isOfOtherKind := (other.Tree == nil) != (t.Tree == nil)
		if other.Name == t.Group || other.Group == name || t.Group != "" && other.Group == t.Group && isOfOtherKind {
			table.failf("%.64s is the name of another table too: rename one", table.key())
		}
	}
}

func (r *reader) readTarget(v variant) Target {
	t, table := Target{Name: v.name}, v.table
	if v.name != table.key() {
		t.Group = table.key()
	}
	entries := slices.Concat(table.children(), r.defaults)
	i := slices.IndexFunc(entries, func(entry node) bool { return entry.key() == buildKey })
	if i < 0 {
		knownEntries(table, allOptions(), runnerKey)
		table.failf("the target %.64q does not say what to build: add %s = \"NAME\", with one of %s",
			t.Name, buildKey, strings.Join(buildNames(), ", "))
		return t
	}
	name := strings.TrimPrefix(strings.ToLower(entries[i].text(entries[i].value)), commandPrefix)
	var err error
	t.Command, err = registry.Build(commandPrefix + name)
	if t.Command.Name == engine.BindingCommand {
		entries[i].failf("a binding has a table of its own: write [%s.%s]", bindingsKey, table.key())
		return t
	}
	if err != nil {
		entries[i].failf("unknown build %.64q: %s", name, suggest(name, buildNames()))
		return t
	}
	r.inherit(&t, table)
	if i := slices.IndexFunc(entries, func(entry node) bool { return entry.key() == runnerKey }); i >= 0 {
		t.setRunner(entries[i])
	}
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
