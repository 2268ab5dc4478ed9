package stage

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"dagger/kiln/internal/ccache"
	"dagger/kiln/internal/cmake"
	"dagger/kiln/internal/files"
	"dagger/kiln/internal/launcher"
)

// This file adds to ccache's keys what ccache would not see by itself.

// keys returns the variables for a compile that can include the files of those directories, and those already in names.
// userArguments are the user's, for CMake and the compilers.
func (w workshop) keys(ctx context.Context, names ccache.Names, userArguments []string, dirs ...string) ([]string, error) {
	var env []string
	if !w.spec.Pinned() {
		compilers, err := w.tools.Fingerprint(ctx)
		if err != nil {
			return nil, err
		}
		path := filepath.Join(w.temp(), "compilers")
		if err := files.Write(path, []byte(compilers.Text)); err != nil {
			return nil, err
		}
		env, dirs = append(env, ccache.ExtraFilesVariable+"="+path), slices.Concat(dirs, compilers.Includes)
	}
	if slices.ContainsFunc(userArguments, launcher.NamesOutsidePath) {
		// Headers may come from anywhere, so only the preprocessor can tell which ones a file includes.
		return append(env, "CCACHE_NODIRECT=1"), nil
	}
	for _, dir := range slices.Concat(dirs, w.tools.UnlockedIncludes(), []string{w.env.path(Given(MacOSSDK))}) {
		if err := names.AddDir(dir); err != nil {
			return nil, err
		}
	}
	return append(env, names.Env()), nil
}

// keyed returns a configured build with its keys. directories are those with headers besides its source.
func (w workshop) keyed(ctx context.Context, build cmake.Build, dirs ...string) (cmake.Build, error) {
	names := ccache.NewNames()
	if err := names.AddHeaders(build.Dir); err != nil {
		return build, err
	}
	outputs, err := build.Outputs(ctx)
	if err != nil {
		return build, err
	}
	names.Add(slices.DeleteFunc(outputs, func(name string) bool { return !ccache.IsHeader(name) })...)
	env, err := w.keys(ctx, names, build.UserOptions, append(dirs, build.Source)...)
	build.Env = slices.Concat(build.Env, env)
	return build, err
}

// cmakeFiles returns the text of a source's CMake files.
func cmakeFiles(source string) ([]string, error) {
	var texts []string
	err := filepath.WalkDir(source, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || entry.Name() != "CMakeLists.txt" && filepath.Ext(path) != ".cmake" {
			return err
		}
		text, err := os.ReadFile(path)
		texts = append(texts, string(text))
		return err
	})
	return texts, err
}
