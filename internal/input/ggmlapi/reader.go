package ggmlapi

import (
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/sys/files"
)

// maxSourceSize is the size above which a file is skipped as data, such as a tokenizer's vocabulary.
const maxSourceSize = 2 << 20

var (
	ggmlName   = regexp.MustCompile(`^(ggml|gguf|GGML|GGUF)_\w+$`)
	ggmlHeader = regexp.MustCompile(`^(ggml|gguf)(-[\w-]+)?\.h$`)
	// includeDirs lists the include directories that the engines set, relative to the source root.
	includeDirs = []string{"src", "src/core", "include", "examples", "."}
)

type reader struct {
	Engine
	// read maps each file that has been read to whether every build compiles the file.
	read     map[string]bool
	declared map[string]bool
	uses     map[string]Use
}

func readText(fsys fs.FS, name string) (string, error) {
	in, err := fsys.Open(name)
	if err != nil {
		return "", err
	}
	defer in.Close()
	text, err := io.ReadAll(files.DecodeText(in))
	return string(text), err
}

var cmakeDefinition = regexp.MustCompile(`(GGML|GGUF)_\w+`)

// declareAll marks the matching headers and every name in them as declared. From CMake files it takes only macro names.
func (r *reader) declareAll(fsys fs.FS, patterns ...string) error {
	for _, name := range glob(fsys, patterns...) {
		text, err := readText(fsys, name)
		if err != nil {
			return err
		}
		header := strings.TrimSuffix(path.Base(name), ".in")
		if path.Ext(header) != ".h" {
			for _, macro := range cmakeDefinition.FindAllString(text, -1) {
				r.declared[macro] = true
			}
			continue
		}
		r.declared[header] = true
		for _, t := range slices.Concat(split(text)...) {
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
	text, err := readText(r.Source, name)
	if err != nil {
		return err
	}
	lines := split(text)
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
