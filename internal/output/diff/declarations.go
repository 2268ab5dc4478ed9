package diff

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
)

// This file has the compiler describe the public headers, as a foreign-function binding repeats them.

// Compiler returns the command of a C++ compiler for an output's platform. whyNot is set if there is none.
type Compiler func(context.Context, manifest.Manifest) (command proc.Command, whyNot string, err error)

// declarations is what a binding depends on. unread has the reason for each header that is missing from facts.
type declarations struct {
	facts  facts
	unread []string
}

// compareDeclarations returns the changes that break a binding, and then the additions and any gaps.
func compareDeclarations(
	ctx context.Context, before, after output, compiler Compiler,
) (breaking, other []string, err error) {
	oldHeaders, _ := headers(ctx, before)
	newHeaders, _ := headers(ctx, after)
	isSame := maps.Equal(oldHeaders, newHeaders) && before.Request.Platform == after.Request.Platform
	if len(oldHeaders) == 0 || len(newHeaders) == 0 || isSame {
		return nil, nil, nil
	}
	var sides [2]declarations
	for i, o := range []output{before, after} {
		command, whyNot, err := compiler(ctx, o.Manifest)
		if err != nil || whyNot != "" {
			return nil, []string{"? not compared, because " + whyNot}, err
		}
		if sides[i], err = o.readDeclarations(ctx, command); err != nil {
			return nil, nil, err
		}
	}
	for _, line := range (section{}).lines(sides[0].facts, sides[1].facts) {
		if strings.HasPrefix(line, "+") {
			other = append(other, line)
		} else {
			breaking = append(breaking, line)
		}
	}
	for _, reason := range slices.Compact(slices.Sorted(slices.Values(append(sides[0].unread, sides[1].unread...)))) {
		other = append(other, "? "+reason)
	}
	return breaking, other, nil
}

var (
	identifier = regexp.MustCompile(`[A-Za-z_]\w*`)
	headerName = regexp.MustCompile(`^[\w.+-]+$`)
)

func (o output) readDeclarations(ctx context.Context, compiler proc.Command) (d declarations, err error) {
	scratch, err := os.MkdirTemp("", "kiln-headers-")
	if err != nil {
		return d, err
	}
	defer os.RemoveAll(scratch)
	// The copy's name is how its declarations are told from the system's.
	const include = "kiln-public"
	names, err := fs.Glob(os.DirFS(o.dir), "include/*.h")
	if err != nil || len(names) == 0 {
		return d, err
	}
	if err := files.CopyAll(filepath.Join(scratch, include), os.DirFS(filepath.Join(o.dir, "include"))); err != nil {
		return d, err
	}
	compile := func(code string, args ...string) (string, error) {
		c := compiler
		c.Args = slices.Concat(c.Args, []string{"-xc++", "-std=c++17", "-w", "-I" + include, "-"}, args)
		c.Dir, c.Stdin = scratch, code+"\n"
		return c.Output(ctx)
	}
	var lines []string
	for _, name := range names {
		if name = filepath.Base(name); headerName.MatchString(name) {
			lines = append(lines, `#include "`+name+`"`)
		}
	}
	if _, err := compile(strings.Join(lines, "\n"), "-fsyntax-only"); err != nil {
		var kept []string
		for _, line := range lines {
			if _, err := compile(strings.Join(append(kept, line), "\n"), "-fsyntax-only"); err != nil {
				d.unread = append(d.unread,
					strings.TrimPrefix(line, "#include ")+" does not compile, so it is not compared")
				continue
			}
			kept = append(kept, line)
		}
		lines = kept
	}
	code := strings.Join(lines, "\n")
	preprocessed, err := compile(code, "-E", "-P")
	if err != nil {
		return d, err
	}
	functions, err := o.functionsIn(ctx, preprocessed)
	if err != nil {
		return d, err
	}
	// Debug information has no entry for a function that is only declared, but has one for a pointer to it.
	// The namespace answers for a symbol whose name the headers use only for something else, such as a parameter.
	code += "\nnamespace kiln_undeclared {}\nusing namespace kiln_undeclared;"
	for _, name := range functions {
		code += fmt.Sprintf("\nnamespace kiln_undeclared { extern char %s; }\ndecltype(&::%[1]s) %s%[1]s;",
			name, probePrefix)
	}
	object := filepath.Join(scratch, "headers.o")
	if _, err := compile(code, "-c", "-gdwarf-4", "-fno-eliminate-unused-debug-types", "-o", object); err != nil {
		return d, err
	}
	data, err := binary.ReadDWARF(object)
	if err != nil {
		return d, err
	}
	d.facts, err = describeDWARF(data, include+"/")
	return d, err
}

// functionsIn lists the libraries' C symbols that the code names.
func (o output) functionsIn(ctx context.Context, code string) ([]string, error) {
	exported, err := symbols(ctx, o)
	isExported := map[string]bool{}
	for fact := range exported {
		library, name, _ := strings.Cut(fact, ": ")
		isExported[name] = isExported[name] || !strings.Contains(library, "c++")
	}
	var names binary.Set
	for _, word := range identifier.FindAllString(code, -1) {
		if isExported[word] {
			names.Add(word)
		}
	}
	return names, err
}
