package recipe

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/files"
	"dagger/kiln/internal/source"
)

// Recognize refuses a directory that is not this engine's source. has reports whether the directory holds a file.
func (r *Recipe) Recognize(has func(name string) bool) error {
	if r.InDir(has) {
		return nil
	}
	missing := r.missing(has)
	if missing == "" {
		return nil
	}
	for _, other := range All {
		if other.missing(has) == "" || other.Sparse != nil && other.InDir(has) {
			return fmt.Errorf("this is %s, not %s: use build-%s for it", other.Title, r.Title, other.Name)
		}
	}
	if !has(".") {
		return errors.New("there is no such directory: check its path")
	}
	return fmt.Errorf("this is not %s, as it has no %s: give the top directory of a checkout", r.Title, missing)
}

// InDir reports whether a directory is a larger checkout, with the source in r.Dir.
func (r *Recipe) InDir(has func(name string) bool) bool {
	return r.Dir != "" && r.missing(func(name string) bool { return has(path.Join(r.Dir, name)) }) == ""
}

func (r *Recipe) missing(has func(name string) bool) string {
	if i := slices.IndexFunc(r.Marks, func(mark string) bool { return !has(mark) }); i >= 0 {
		return r.Marks[i]
	}
	return ""
}

// Check refuses a source that lacks what was asked for. It reads CMake's files as text, which can only tell that
// something is absent; but it can tell at once, where the File API speaks only after ggml has been compiled.
func (r *Recipe) Check(fsys fs.FS, settings Settings) error {
	if r.Inspect != nil {
		if err := r.Inspect(fsys, settings); err != nil {
			return err
		}
	}
	if r.Packages != nil {
		_, err := r.Packages(fsys, settings, source.Origin{})
		return err
	}
	text, err := r.cmakeText(fsys)
	if err != nil {
		return err
	}
	if !strings.Contains(text, r.SystemGGML) {
		return fmt.Errorf("this version of %s has no option %s, so it cannot be built on kiln's ggml: use a later one, such as %s",
			r.Title, r.SystemGGML, r.Ref)
	}
	for _, library := range r.Libraries(settings) {
		if !library.Optional && !mentions(text, library.Name) && (library.Target == "" || !mentions(text, library.Target)) {
			return fmt.Errorf("this version of %s has no library %s: use one that has, such as %s, or drop the flag that asks for it",
				r.Title, library.Name, r.Ref)
		}
	}
	for _, program := range settings.Programs {
		if !mentions(text, program) && !slices.Contains(declaredPrograms(text), program) {
			return r.UnknownProgram(program, declaredPrograms(text))
		}
	}
	return nil
}

func mentions(text, target string) bool {
	return regexp.MustCompile(`[\s("]` + regexp.QuoteMeta(target) + `[\s)"]`).MatchString(text)
}

// builds reports whether the recipe can build the targets of a file's directory.
func (r *Recipe) builds(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return top != "ggml" && top != "bindings" && (top != "tests" || r.BuildsTests)
}

// cmakeText joins a source's CMake files.
func (r *Recipe) cmakeText(fsys fs.FS) (string, error) {
	names, err := files.List(fsys)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for _, name := range names {
		if path.Base(name) != "CMakeLists.txt" && path.Ext(name) != ".cmake" || !r.builds(name) {
			continue
		}
		data, err := fs.ReadFile(fsys, name)
		if err != nil {
			return "", err
		}
		text.Write(append(data, '\n'))
	}
	return text.String(), nil
}
