package project

import (
	"fmt"
	"slices"

	"dagger/kiln/internal/spec"
)

// Select returns the named targets, or all targets if there are no names. A binding comes with its tree, after it.
func (p *Project) Select(names []string) ([]Target, error) {
	if len(names) == 0 {
		return p.Targets, nil
	}
	selected, unknown := selectTargets(p.Targets, spec.Items(names...))
	var problems Errors
	for _, name := range unknown {
		problems = append(problems,
			fmt.Sprintf("%s has no target %.64q: %s", p.Path, name, suggest(name, targetNames(p.Targets))))
	}
	if problems != nil {
		return nil, problems
	}
	return selected, nil
}

// selectTargets takes the name of a matrix or a binding for all of its targets.
func selectTargets(all []Target, names []string) (selected []Target, unknown []string) {
	add := func(t Target) {
		if !slices.ContainsFunc(selected, func(other Target) bool { return other.Name == t.Name }) {
			selected = append(selected, t)
		}
	}
	for _, name := range names {
		isNamed := func(t Target) bool { return t.Name == name || t.Group == name }
		if name == "" || !slices.ContainsFunc(all, isNamed) {
			unknown = append(unknown, name)
			continue
		}
		for _, t := range all {
			if isNamed(t) && t.Tree != nil {
				add(*t.Tree)
			}
			if isNamed(t) {
				add(t)
			}
		}
	}
	return selected, unknown
}

func targetNames(targets []Target) (names []string) {
	for _, t := range targets {
		for _, name := range []string{t.Group, t.Name} {
			if name != "" && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}
