package project

import (
	"fmt"
	"slices"
	"strings"

	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/engine/stack"
	"dagger/kiln/internal/spec"
)

// A target takes its values from [sources], then from [defaults], and then from its own table. A later value replaces
// an earlier one, but patches add up.

// setting is an entry with the option of a target that it sets.
type setting struct {
	node
	option spec.Option
}

// optionFor returns the target's option for a key. A stack's key, such as llama-ref, is also for that engine alone.
func (t *Target) optionFor(key string) (spec.Option, bool) {
	options := optionsOf(t.Command)
	if option, isOwn := findOption(options, key); isOwn {
		return option, true
	}
	for _, member := range registry.Engines.OnGGML() {
		plain, isForMember := strings.CutPrefix(key, stack.FlagPrefix(member))
		if isForMember && t.Command.Name == commandPrefix+member.Name && isSourceKey(plain) {
			return findOption(options, plain)
		}
	}
	return spec.Option{}, false
}

func isSourceKey(key string) bool {
	return slices.Contains(keysOf(sourceOptions(engine.GGMLName)), key)
}

func (r *reader) settings(t *Target, entries []node) []setting {
	var all []setting
	for _, entry := range entries {
		if option, isOption := t.optionFor(entry.key()); isOption {
			all = append(all, setting{entry, option})
			r.isUsed[joinPath(entry.path)] = true
		}
	}
	// The command's own spelling wins.
	isOwn := func(s setting) int { return strings.Count(keyOf(s.option), s.key()) }
	slices.SortStableFunc(all, func(a, b setting) int { return isOwn(a) - isOwn(b) })
	return all
}

func (r *reader) inherit(t *Target, table node) {
	own := r.settings(t, knownEntries(table, optionsOf(t.Command), runnerKey))
	given := slices.Concat(r.settings(t, r.defaults), own)
	for _, s := range given {
		t.set(s.node, s.option, r.dir)
	}
	r.checkStack(t, given)
	var inherited []setting
	for _, source := range r.sources {
		inherited = append(inherited, r.addSource(t, source, given)...)
	}
	for _, option := range t.Command.Options {
		if _, isPatches := option.In(&spec.Call{}).(*spec.Paths); isPatches {
			r.joinPatches(t, option, slices.Concat(inherited, given), own)
		}
	}
}

func setsOption(settings []setting, name string) bool {
	return slices.ContainsFunc(settings, func(s setting) bool { return s.option.Name == name })
}

// checkStack refuses a default that says nothing about which of a stack's sources it is for.
func (r *reader) checkStack(t *Target, given []setting) {
	for _, entry := range r.defaults {
		isReplaced := func(s setting) bool { return strings.HasSuffix(s.key(), "-"+entry.key()) }
		if t.Command.Name == stack.Name && isSourceKey(entry.key()) && !slices.ContainsFunc(given, isReplaced) {
			entry.failf("%s cannot reach the target %s, because a stack has several sources: "+
				"move it to a table such as [sources.llama]", entry.key(), t.Name)
		}
	}
}

// addSource gives a target those values of an engine's table that the target has not been given already. It returns the
// table's settings.
func (r *reader) addSource(t *Target, table node, given []setting) (all []setting) {
	prefix, isRead := t.sourcePrefix(table.key())
	if !isRead {
		return nil
	}
	r.isUsed[joinPath(table.path)] = true
	// A directory replaces a repository, and the reverse.
	isReplaced := map[string]bool{
		"source": setsOption(given, prefix+"repo") || setsOption(given, prefix+"ref"),
		"repo":   setsOption(given, prefix+"source"),
		"ref":    setsOption(given, prefix+"source"),
	}
	for _, entry := range table.children() {
		option, isOption := findOption(t.Command.Options, prefix+entry.key())
		if !isOption {
			continue
		}
		all = append(all, setting{entry, option})
		if !setsOption(given, option.Name) && !isReplaced[entry.key()] {
			t.set(entry, option, r.dir)
		}
	}
	return all
}

// joinPatches gives a target the patches of all its settings. An empty list drops the earlier ones. So does the list of
// a target with a source of its own, since they are for another version.
func (r *reader) joinPatches(t *Target, option spec.Option, all, own []setting) {
	prefix := strings.TrimSuffix(option.Name, "patch")
	hasOwnSource := setsOption(own, prefix+"source") || setsOption(own, prefix+"repo") || setsOption(own, prefix+"ref")
	var joined spec.Paths
	for i, s := range all {
		if s.option.Name != option.Name {
			continue
		}
		s.assign(option, &t.Build, r.dir)
		listed := *option.Field(&t.Build).(*spec.Paths)
		joined = slices.DeleteFunc(joined, func(path string) bool { return slices.Contains(listed, path) })
		isReplacement := hasOwnSource && i >= len(all)-len(own)
		if isReplacement && len(joined) > 0 && len(listed) > 0 {
			r.notify(s.node, "the target %s has its own source and patches, so it does not get %s",
				t.Name, strings.Join(joined, ", "))
		}
		if isReplacement || len(listed) == 0 {
			joined = nil
		}
		joined = append(joined, listed...)
	}
	option.Assign(&t.Build, joined)
}

func (r *reader) notify(n node, format string, args ...any) {
	r.notices = append(r.notices, fmt.Sprintf("%s:%d: %s", n.doc.name, n.position().Line, fmt.Sprintf(format, args...)))
}

// checkUnused reports what no target has read.
func (r *reader) checkUnused(targets []Target) {
	for _, entry := range r.defaults {
		if entry.key() != buildKey && !r.isUsed[joinPath(entry.path)] {
			r.notify(entry, "no target's build has the option %s", entry.key())
		}
	}
	i := slices.IndexFunc(targets, func(t Target) bool { return len(t.unchecked().Engines) > 0 })
	for _, table := range r.sources {
		const ownGGML = "the target %s builds the ggml in its engine's source, and not [sources.ggml]"
		isUsed := r.isUsed[joinPath(table.path)]
		switch isMisread := table.key() == engine.GGMLName && i >= 0; {
		case isMisread && !isUsed:
			table.failf(ownGGML+": move the patches to that engine's table, with paths that start in ggml/, "+
				"and remove this table", targets[i].Name)
		case isMisread:
			r.notify(table, ownGGML, targets[i].Name)
		case !isUsed:
			r.notify(table, "no target takes its source from [sources.%s]", table.key())
		}
	}
}
