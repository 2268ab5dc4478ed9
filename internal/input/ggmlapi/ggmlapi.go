// Package ggmlapi finds the ggml names that an engine uses but a given version of ggml lacks, by scanning the source of
// both. It avoids false reports: code under a build-dependent preprocessor condition is ignored.
package ggmlapi

import (
	"io/fs"
	"maps"
	"slices"

	"dagger/kiln/internal/sys/files"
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
