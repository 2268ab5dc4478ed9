package ggmlapi

import (
	"regexp"
	"slices"
	"strings"
)

// truth is the value of a preprocessor condition. Most conditions depend on the build, and so are unknown.
type truth int

const (
	no truth = iota
	unknown
	yes
)

func (t truth) not() truth { return yes - t }

// branch is the state of one #if: whether the current branch is compiled, and whether an earlier branch was compiled.
type branch struct{ current, earlier truth }

// conditions tracks the nested #if directives of a file.
type conditions struct {
	// macros lists the macros that are known to be defined.
	macros []string
	open   []branch
}

// certain reports whether the code at this point is compiled in every build.
func (c *conditions) certain() bool {
	return !slices.ContainsFunc(c.open, func(b branch) bool { return b.current != yes })
}

// follow updates the state for the directive lines[0]. It looks at the next line to recognize an include guard.
func (c *conditions) follow(lines []line) {
	name := lines[0].word(1)
	last := len(c.open) - 1
	switch {
	case strings.HasPrefix(name, "if"):
		c.open = append(c.open, branch{current: c.evaluate(lines)})
	case last < 0:
	case name == "endif":
		c.open = c.open[:last]
	case name == "else" || strings.HasPrefix(name, "elif"):
		earlier := max(c.open[last].earlier, c.open[last].current)
		c.open[last] = branch{current: min(earlier.not(), c.evaluate(lines)), earlier: earlier}
	}
}

var definedTest = regexp.MustCompile(`^(?:el)?if(?:(n)?def| (!)? ?defined) (?:\( )?(\w+)(?: \))?$`)

// evaluate returns the value of the condition in the directive lines[0]. An include guard counts as true.
func (c *conditions) evaluate(lines []line) truth {
	var words []string
	for _, t := range lines[0][1:] {
		words = append(words, t.text)
	}
	text := strings.Join(words, " ")
	switch text {
	case "else", "if 1", "elif 1":
		return yes
	case "if 0", "elif 0":
		return no
	}
	match := definedTest.FindStringSubmatch(text)
	if match == nil {
		return unknown
	}
	negated := match[1]+match[2] != ""
	macro := match[3]
	switch {
	case slices.Contains(c.macros, macro) && negated:
		return no
	case slices.Contains(c.macros, macro):
		return yes
	case negated && len(lines) > 1 && lines[1].word(1) == "define" && lines[1].word(2) == macro:
		return yes
	}
	return unknown
}
