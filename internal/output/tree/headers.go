package tree

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/sys/files"
)

// headers copies a project's headers. Public headers go into include/. Helpers keep their relative places below
// include/<title>/, so that their #include lines still work, and two engines' helpers cannot collide.
type headers struct {
	source     fs.FS
	sourceDir  string
	out        string
	helperRoot string

	public, helpers map[string]bool
	// needed lists, for each library, the source directories that its headers must have on the include path.
	needed map[*cmake.Target][]string
}

func newHeaders(source fs.FS, sourceDir, out, title string) *headers {
	return &headers{
		source: source, sourceDir: sourceDir, out: out, helperRoot: path.Join("include", title),
		public: map[string]bool{}, helpers: map[string]bool{}, needed: map[*cmake.Target][]string{},
	}
}

func (h *headers) stage(libraries []promise) error {
	for _, library := range libraries {
		names, err := h.match(library.Public)
		if err != nil {
			return err
		}
		if len(names) > 0 {
			names = append(names, h.declaredPublic(library.target)...)
		}
		for _, name := range names {
			if h.public[name] {
				continue
			}
			h.public[name] = true
			if err := files.Copy(filepath.Join(h.out, "include", path.Base(name)), h.source, name); err != nil {
				return err
			}
		}
	}
	for _, library := range libraries {
		names, err := h.match(library.Helpers)
		if err != nil {
			return err
		}
		if len(names) > 0 {
			h.needed[library.target] = []string{path.Dir(library.Helpers[0])}
		}
		seen := map[string]bool{}
		for _, name := range slices.DeleteFunc(names, func(name string) bool { return h.public[name] }) {
			if err := h.stageHelper(name, library.target, seen); err != nil {
				return err
			}
		}
	}
	return nil
}

// stagePrivate adds the headers in src/ as helpers of the engine's main library.
func (h *headers) stagePrivate(library *cmake.Target) error {
	const dir = "src"
	names, err := fs.Glob(h.source, dir+"/*.h*")
	names = slices.DeleteFunc(names, func(name string) bool {
		return !slices.Contains([]string{".h", ".hpp"}, path.Ext(name)) || files.IsEditorFile(name) || h.public[name]
	})
	h.needed[library] = append(h.needed[library], dir)
	seen := map[string]bool{}
	for _, name := range names {
		err = cmp.Or(err, h.stageHelper(name, library, seen))
	}
	return err
}

// declaredPublic lists the files of the source that are in a target's PUBLIC_HEADER property.
func (h *headers) declaredPublic(target *cmake.Target) []string {
	return slices.DeleteFunc(h.inSource(target.PublicHeaders), func(name string) bool {
		return !files.Exists(h.source, name)
	})
}

func (h *headers) match(patterns []string) ([]string, error) {
	var names []string
	for _, pattern := range patterns {
		matches, err := fs.Glob(h.source, pattern)
		if err != nil {
			return nil, err
		}
		names = append(names, slices.DeleteFunc(matches, files.IsEditorFile)...)
		if len(names) == 0 {
			return nil, fmt.Errorf("the source has no header %s: "+
				"this version keeps its headers elsewhere, so use another version", pattern)
		}
	}
	return names, nil
}

var includeLine = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*include[ \t]*(["<])([^">\n]+)[">]`)

// stageHelper copies a header, and each header of the source that it includes, wherever upstream keeps that header.
func (h *headers) stageHelper(name string, library *cmake.Target, seen map[string]bool) error {
	if seen[name] {
		return nil
	}
	seen[name] = true
	h.helpers[name] = true
	text, err := fs.ReadFile(h.source, name)
	if err != nil {
		return err
	}
	if err := files.Write(filepath.Join(h.out, h.helperRoot, name), text); err != nil {
		return err
	}
	for _, match := range includeLine.FindAllSubmatch(text, -1) {
		spelled, dirs := string(match[2]), h.inSource(library.Own.Includes)
		if string(match[1]) == `"` {
			dirs = slices.Insert(dirs, 0, path.Dir(name))
		}
		i := slices.IndexFunc(dirs, func(dir string) bool {
			info, err := fs.Stat(h.source, path.Join(dir, spelled))
			return err == nil && !info.IsDir()
		})
		if i < 0 {
			continue
		}
		included := path.Join(dirs[i], spelled)
		if h.public[included] && spelled == path.Base(included) {
			continue
		}
		if dirs[i] != path.Dir(name) {
			h.needed[library] = append(h.needed[library], dirs[i])
		}
		if err := h.stageHelper(included, library, seen); err != nil {
			return err
		}
	}
	return nil
}

// dirs returns the helper directories, relative to the tree, that a library's consumers need on their include path.
func (h *headers) dirs(library *cmake.Target) []string {
	var dirs []string
	for _, dir := range slices.Concat(h.needed[library], h.inSource(library.Usage.Includes)) {
		staged := path.Join(h.helperRoot, dir)
		if !slices.Contains(dirs, staged) && h.holdsHelper(dir) {
			dirs = append(dirs, staged)
		}
	}
	return dirs
}

func (h *headers) holdsHelper(dir string) bool {
	for name := range h.helpers {
		if _, inside := files.Within(dir, name); inside {
			return true
		}
	}
	return false
}

// inSource keeps the directories that are in the source, and makes them relative to it.
func (h *headers) inSource(dirs []string) []string {
	var inside []string
	for _, dir := range dirs {
		if rel, ok := files.Within(h.sourceDir, dir); ok {
			inside = append(inside, rel)
		}
	}
	return inside
}
