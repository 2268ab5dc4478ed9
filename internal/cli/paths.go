package cli

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/files"
)

// userSources maps each private copy in the work directory to the absolute path of the user's own directory.
type userSources map[string]string

func findUserSources(r spec.Resolved) (userSources, error) {
	sources := userSources{}
	for i, checkout := range r.Checkouts {
		given := r.Sources[checkout.Engine]
		if checkout.Repo != "" || given == nil {
			continue
		}
		dir, err := filepath.Abs(string(given.Dir))
		if err != nil {
			return nil, err
		}
		has := files.In(os.DirFS(dir))
		project := registry.Engines.Get(checkout.Engine).Upstream()
		if project.Sparse == nil || project.IsInDir(has) {
			sources[plan.Source(checkout.Engine)] = dir
		}
		if ggml := registry.Engines.Get(engine.GGMLName).Upstream(); i == 0 && ggml.IsInDir(has) {
			sources[plan.GGMLSource] = filepath.Join(dir, ggml.Dir)
		}
	}
	return sources, nil
}

// pairs lists each private copy's path below base, followed by the user's path.
func (s userSources) pairs(base, suffix string) []string {
	var pairs []string
	for _, private := range slices.Sorted(maps.Keys(s)) {
		pairs = append(pairs, base+"/"+private+suffix, s[private]+suffix)
	}
	return pairs
}

// inMessages replaces the paths that compilers and CMake print. Most are relative to a build directory.
func (s userSources) inMessages(work string) *strings.Replacer {
	fromHostTool := "../" + plan.WorkFromBuild
	return strings.NewReplacer(
		slices.Concat(s.pairs(work, "/"), s.pairs(plan.WorkFromBuild, "/"), s.pairs(fromHostTool, "/"))...)
}

// replacingWriter needs whole lines in each call, as a proc.Log writes them.
type replacingWriter struct {
	out      io.Writer
	replacer *strings.Replacer
}

func (w replacingWriter) Write(line []byte) (int, error) {
	_, err := io.WriteString(w.out, w.replacer.Replace(string(line)))
	return len(line), err
}

// replacedError is an error with one part of its message replaced.
type replacedError struct {
	error
	part, replacement string
}

func (e replacedError) Error() string {
	return strings.Replace(e.error.Error(), e.part, e.replacement, 1)
}

func (e replacedError) Unwrap() error { return e.error }
