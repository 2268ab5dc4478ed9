// Package ggmlapi finds the names that an engine uses and a version of ggml lacks, from the text of both.
// It errs towards silence: code under a condition that depends on the build is not counted.
package ggmlapi

import (
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/files"
)

// Engine is the code that is built on a ggml.
type Engine struct {
	Source fs.FS
	// Files has patterns for the files that are compiled. The headers that those include are read too.
	Files []string
	// Macros are defined for every one of the files.
	Macros []string
}

// Use is the first place where an engine uses a name of ggml's, or includes one of ggml's headers.
type Use struct {
	Name, File string
	Line       int
}

// A larger file is data, such as a tokenizer's vocabulary.
const largestCode = 2 << 20

var (
	ggmlName   = regexp.MustCompile(`^(ggml|gguf|GGML|GGUF)_\w+$`)
	ggmlHeader = regexp.MustCompile(`^(ggml|gguf)(-[\w-]+)?\.h$`)
	// includeDirs are the include paths that the engines set, from the top of the source.
	includeDirs = []string{"src", "src/core", "include", "examples", "."}
)

// Missing returns, sorted by name, what the engine uses and neither it nor the source of ggml declares.
func (e Engine) Missing(ggml fs.FS) ([]Use, error) {
	r := reader{Engine: e, read: map[string]bool{}, declared: map[string]bool{}, uses: map[string]Use{}}
	for _, name := range glob(e.Source, e.Files...) {
		if err := r.readFile(name, true); err != nil {
			return nil, err
		}
	}
	// The CMake files can define macros.
	if err := r.declareAll(e.Source, "CMakeLists.txt", "*/CMakeLists.txt", "cmake/*.cmake"); err != nil {
		return nil, err
	}
	if err := r.declareAll(ggml, "include/*.h", "src/*.h", "src/*.h.in"); err != nil {
		return nil, err
	}
	var missing []Use
	for _, name := range slices.Sorted(maps.Keys(r.uses)) {
		if !r.declared[name] {
			missing = append(missing, r.uses[name])
		}
	}
	return missing, nil
}

func glob(fsys fs.FS, patterns ...string) (names []string) {
	for _, pattern := range patterns {
		matches, _ := fs.Glob(fsys, pattern) // fails only for a malformed pattern
		names = append(names, slices.DeleteFunc(matches, files.IsEditorFile)...)
	}
	return names
}

type reader struct {
	Engine
	// read maps the files that have been read to whether they are compiled in every build.
	read     map[string]bool
	declared map[string]bool
	uses     map[string]Use
}

var cmakeDefinition = regexp.MustCompile(`(GGML|GGUF)_\w+`)

// declareAll counts those files, and every name in them, as declared.
func (r *reader) declareAll(fsys fs.FS, patterns ...string) error {
	for _, name := range glob(fsys, patterns...) {
		text, err := fs.ReadFile(fsys, name)
		if err != nil {
			return err
		}
		header := strings.TrimSuffix(path.Base(name), ".in")
		if path.Ext(header) != ".h" {
			for _, macro := range cmakeDefinition.FindAllString(string(text), -1) {
				r.declared[macro] = true
			}
			continue
		}
		r.declared[header] = true
		for _, t := range slices.Concat(split(string(text))...) {
			r.declared[t.text] = true
		}
	}
	return nil
}

// readFile reads a file of the engine and its headers. compiled says that every build compiles the file.
func (r *reader) readFile(name string, compiled bool) error {
	if before, seen := r.read[name]; seen && (before || !compiled) {
		return nil
	}
	r.read[name] = compiled
	info, err := fs.Stat(r.Source, name)
	if err != nil || info.Size() > largestCode {
		return err
	}
	text, err := fs.ReadFile(r.Source, name)
	if err != nil {
		return err
	}
	lines, state := split(string(text)), conditions{macros: r.Macros}
	var code line
	var certain []bool
	for i, l := range lines {
		if !l.isDirective() {
			code = append(code, l...)
			certain = append(certain, slices.Repeat([]bool{compiled && state.certain()}, len(l))...)
			continue
		}
		state.follow(lines[i:])
		switch l.word(1) {
		case "define":
			r.declared[l.word(2)] = true
		case "include":
			if err := r.include(name, l, compiled && state.certain()); err != nil {
				return err
			}
		}
	}
	r.readCode(name, code, certain)
	return nil
}

func (r *reader) include(from string, directive line, compiled bool) error {
	var spelled string
	for _, t := range directive[2:] {
		spelled += strings.Trim(t.text, `"<>`)
	}
	for _, dir := range append([]string{path.Dir(from)}, includeDirs...) {
		name := path.Join(dir, spelled)
		// The engine's own ggml/ is the one that is not built.
		if info, err := fs.Stat(r.Source, name); err == nil && !info.IsDir() && !strings.HasPrefix(name, "ggml/") {
			return r.readFile(name, compiled)
		}
	}
	if header := path.Base(spelled); compiled && ggmlHeader.MatchString(header) {
		r.use(Use{header, from, directive[0].line})
	}
	return nil
}

func (r *reader) use(use Use) {
	if _, seen := r.uses[use.Name]; !seen {
		r.uses[use.Name] = use
	}
}

// readCode sorts the names that look like ggml's into the engine's own and uses. certain is by token.
func (r *reader) readCode(file string, code line, certain []bool) {
	inEnum := false
	for i, t := range code {
		switch {
		case t.text == "{":
			inEnum = opensEnum(code[:i])
		case t.text == "}":
			inEnum = false
		case !ggmlName.MatchString(t.text):
		case inEnum && code.word(i-1) != "=", isOwn(code, i):
			r.declared[t.text] = true
		case certain[i]:
			r.use(Use{t.text, file, t.line})
		}
	}
}

// opensEnum reports whether a brace after this code starts the body of an enum.
func opensEnum(before line) bool {
	for _, t := range slices.Backward(before) {
		if t.text == "enum" || !identifier.MatchString(t.text) && t.text != ":" && t.text != "::" {
			return t.text == "enum"
		}
	}
	return false
}

var (
	identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	// After these words comes an expression or a type, and not a name that is being declared.
	beforeUse = []string{"return", "case", "else", "do", "new", "throw", "sizeof", "const", "static", "inline", "typedef"}
)

// isOwn reports whether the name at i is declared there, or is a variable or a member of the engine's.
func isOwn(code line, i int) bool {
	before, after := code.word(i-1), code.word(i+1)
	switch {
	case slices.Contains([]string{".", "->", "::", "~"}, before):
		return true
	case slices.Contains([]string{"=", ".", "->", "[", "{"}, after):
		return true
	case before == "*" || before == "&" || before == ">":
		// These also are operators. Taking an operand for a declaration only hides a finding.
		return code.word(i-2) != "&" && code.word(i-2) != ")"
	case before == "}":
		return after == ";"
	}
	return identifier.MatchString(before) && !slices.Contains(beforeUse, before)
}
