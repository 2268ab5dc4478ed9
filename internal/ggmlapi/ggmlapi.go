// Package ggmlapi finds the ggml names that an engine uses but a given version of ggml lacks, by scanning the source of
// both. It avoids false reports: code under a build-dependent preprocessor condition is ignored.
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

// Engine is the source of a project that uses ggml.
type Engine struct {
	Source fs.FS
	// Files has glob patterns for the compiled files. The headers that these files include are also read.
	Files []string
	// Macros lists the macros that are defined for all Files.
	Macros []string
}

// Use is the first place where an engine uses a ggml name or includes a ggml header.
type Use struct {
	Name, File string
	Line       int
}

// maxSourceSize is the size above which a file is skipped as data, such as a tokenizer's vocabulary.
const maxSourceSize = 2 << 20

var (
	ggmlName   = regexp.MustCompile(`^(ggml|gguf|GGML|GGUF)_\w+$`)
	ggmlHeader = regexp.MustCompile(`^(ggml|gguf)(-[\w-]+)?\.h$`)
	// includeDirs lists the include directories that the engines set, relative to the source root.
	includeDirs = []string{"src", "src/core", "include", "examples", "."}
)

// Missing returns the names that the engine uses but neither the engine nor ggml declares, sorted by name.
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
	// read maps each file that has been read to whether every build compiles the file.
	read     map[string]bool
	declared map[string]bool
	uses     map[string]Use
}

var cmakeDefinition = regexp.MustCompile(`(GGML|GGUF)_\w+`)

// declareAll marks the matching headers and every name in them as declared. From CMake files it takes only macro names.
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

// readFile reads one of the engine's files and the headers that it includes. compiled means that every build compiles
// the file.
func (r *reader) readFile(name string, compiled bool) error {
	wasCompiled, seen := r.read[name]
	if seen && (wasCompiled || !compiled) {
		return nil
	}
	r.read[name] = compiled
	info, err := fs.Stat(r.Source, name)
	if err != nil {
		return err
	}
	if info.Size() > maxSourceSize {
		return nil
	}
	text, err := fs.ReadFile(r.Source, name)
	if err != nil {
		return err
	}
	lines := split(string(text))
	state := conditions{macros: r.Macros}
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

// include follows an #include directive in the file from. A ggml header that the engine lacks counts as a use.
func (r *reader) include(from string, directive line, compiled bool) error {
	var spelled string
	for _, t := range directive[2:] {
		spelled += strings.Trim(t.text, `"<>`)
	}
	for _, dir := range append([]string{path.Dir(from)}, includeDirs...) {
		name := path.Join(dir, spelled)
		info, err := fs.Stat(r.Source, name)
		// Skip the engine's vendored copy in ggml/, because the build uses another ggml.
		if err == nil && !info.IsDir() && !strings.HasPrefix(name, "ggml/") {
			return r.readFile(name, compiled)
		}
	}
	header := path.Base(spelled)
	if compiled && ggmlHeader.MatchString(header) {
		r.use(Use{header, from, directive[0].line})
	}
	return nil
}

func (r *reader) use(use Use) {
	if _, seen := r.uses[use.Name]; !seen {
		r.uses[use.Name] = use
	}
}

// readCode classifies each name with a ggml prefix as a declaration by the engine or as a use of ggml. certain[i]
// reports whether every build compiles code[i].
func (r *reader) readCode(file string, code line, certain []bool) {
	inEnum := false
	for i, t := range code {
		switch {
		case t.text == "{":
			inEnum = opensEnum(code[:i])
		case t.text == "}":
			inEnum = false
		case !ggmlName.MatchString(t.text):
		case inEnum && code.word(i-1) != "=", belongsToEngine(code, i):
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
	// beforeUse lists the keywords that precede an expression or a type, and never a name that is being declared.
	beforeUse = []string{
		"return", "case", "else", "do", "new", "throw", "sizeof", "const", "static", "inline", "typedef",
	}
)

// belongsToEngine reports whether code[i] is being declared, or is one of the engine's variables or members.
func belongsToEngine(code line, i int) bool {
	before, after := code.word(i-1), code.word(i+1)
	switch {
	case slices.Contains([]string{".", "->", "::", "~"}, before):
		return true
	case slices.Contains([]string{"=", ".", "->", "[", "{"}, after):
		return true
	case before == "*" || before == "&" || before == ">":
		// These tokens can also be operators. Mistaking an operand for a declaration can only hide a missing name.
		return code.word(i-2) != "&" && code.word(i-2) != ")"
	case before == "}":
		return after == ";"
	}
	return identifier.MatchString(before) && !slices.Contains(beforeUse, before)
}
