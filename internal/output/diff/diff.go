// Package diff says what changed between two outputs.
package diff

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dagger/kiln/internal/output/manifest"
)

// facts maps the name of each thing to its value, which may be empty.
type facts map[string]string

// output is one side of the comparison.
type output struct {
	dir string
	// Manifest has the files that are there, and altered says how those differ from the recorded ones.
	manifest.Manifest
	altered []string
}

// section is one aspect of an output.
type section struct {
	title string
	read  func(context.Context, output) (facts, error)
	// isHash says that the values mean nothing to a reader.
	isHash bool
}

var sections = []section{
	{title: "sources", read: sources},
	{title: "options", read: options},
	{title: "toolchain", read: toolchain},
	{title: "minimum versions", read: minimumVersions},
	{title: "libraries and programs", read: binaries},
	{title: "exported symbols", read: symbols},
	{title: "headers", read: headers, isHash: true},
}

// Report compares the outputs in two directories. Each line of a section starts with +, - or ~.
func Report(ctx context.Context, oldDir, newDir string, compiler Compiler) (string, error) {
	before, err := readOutput(ctx, oldDir)
	if err != nil {
		return "", err
	}
	after, err := readOutput(ctx, newDir)
	if err != nil {
		return "", err
	}
	var report strings.Builder
	for i, o := range []output{before, after} {
		if o.altered != nil {
			fmt.Fprintf(&report, "changed in the %s output since its build\n  ~ %s\n",
				[]string{"old", "new"}[i], strings.Join(o.altered, "\n  ~ "))
		}
	}
	if len(manifest.Differences(before.Files, after.Files)) == 0 {
		return report.String() + "the outputs have the same files\n", nil
	}
	breaking, added, err := compareDeclarations(ctx, before, after, compiler)
	if err != nil {
		return "", fmt.Errorf("comparing the headers: %w", err)
	}
	if breaking != nil {
		fmt.Fprintf(&report, "breaking changes\n  %s\n", strings.Join(breaking, "\n  "))
	}
	var unchanged []string
	for _, s := range sections {
		lines, err := s.compare(ctx, before, after)
		if err != nil {
			return "", err
		}
		if lines == nil {
			unchanged = append(unchanged, s.title)
			continue
		}
		fmt.Fprintf(&report, "%s\n  %s\n", s.title, strings.Join(lines, "\n  "))
	}
	if added != nil {
		fmt.Fprintf(&report, "declarations\n  %s\n", strings.Join(added, "\n  "))
	}
	fmt.Fprintf(&report, "sizes\n  %s\n", strings.Join(compareSizes(before, after), "\n  "))
	if unchanged != nil {
		fmt.Fprintf(&report, "unchanged: %s\n", strings.Join(unchanged, "; "))
	}
	return report.String(), nil
}

func readOutput(ctx context.Context, dir string) (output, error) {
	m, err := manifest.Read(dir)
	o := output{dir: dir, Manifest: m}
	if err == nil {
		o.Files, o.altered, err = manifest.Actual(ctx, dir, m)
	}
	o.Files = slices.DeleteFunc(o.Files, func(file manifest.File) bool { return file.Path == manifest.SubsetPath })
	return o, err
}

func (s section) compare(ctx context.Context, oldOutput, newOutput output) ([]string, error) {
	before, err := s.read(ctx, oldOutput)
	if err != nil {
		return nil, err
	}
	after, err := s.read(ctx, newOutput)
	if err != nil {
		return nil, err
	}
	return s.lines(before, after), nil
}

func (s section) lines(before, after facts) (lines []string) {
	for _, name := range namesIn(before, after) {
		old, was := before[name]
		now, is := after[name]
		switch {
		case !is:
			lines = append(lines, "- "+s.describe(name, old))
		case !was:
			lines = append(lines, "+ "+s.describe(name, now))
		case old != now:
			lines = append(lines, "~ "+s.describe(name, old+" -> "+now))
		}
	}
	return lines
}

func (s section) describe(name, value string) string {
	if s.isHash || value == "" {
		return name
	}
	return name + ": " + value
}

// namesIn returns the keys of both maps, sorted.
func namesIn[Value any](a, b map[string]Value) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(names)
	return slices.Compact(names)
}
