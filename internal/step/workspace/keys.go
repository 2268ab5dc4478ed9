package workspace

import (
	"context"
	"path/filepath"
	"slices"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/compile/launcher"
	"dagger/kiln/internal/sys/files"
)

// This file adds to ccache's keys what ccache would not see by itself.

// Keys returns ccache's variables for a build that can include the headers in names and in dirs. userArguments are the
// user's arguments for CMake and the compilers.
func (w Workspace) Keys(ctx context.Context, names ccache.Names, userArguments, dirs []string) ([]string, error) {
	var env []string
	if !w.Spec.Pinned() {
		compilers, err := w.Tools.Fingerprint(ctx)
		if err != nil {
			return nil, err
		}
		path := filepath.Join(w.Temp(), "compilers")
		if err := files.Write(path, []byte(compilers.Text)); err != nil {
			return nil, err
		}
		env = append(env, ccache.ExtraFilesVariable+"="+path)
		dirs = slices.Concat(dirs, compilers.Includes)
	}
	if slices.ContainsFunc(userArguments, launcher.NamesOutsidePath) {
		// Headers may come from anywhere, so only the preprocessor can tell which headers a file includes.
		return append(env, "CCACHE_NODIRECT=1"), nil
	}
	for _, dir := range slices.Concat(dirs, w.Tools.UnlockedIncludes(), []string{w.givenSDK()}) {
		if err := names.AddDir(dir); err != nil {
			return nil, err
		}
	}
	return append(env, names.Env()), nil
}

// WithKeys adds Keys to a configured build. dirs lists the directories with headers besides the build's source.
func (w Workspace) WithKeys(ctx context.Context, build cmake.Build, dirs ...string) (cmake.Build, error) {
	names := ccache.NewNames()
	if err := names.AddHeaders(build.Dir); err != nil {
		return build, err
	}
	outputs, err := build.Outputs(ctx)
	if err != nil {
		return build, err
	}
	names.Add(slices.DeleteFunc(outputs, func(name string) bool { return !ccache.IsHeader(name) })...)
	env, err := w.Keys(ctx, names, build.UserOptions, append(dirs, build.Source))
	build.Env = slices.Concat(build.Env, env)
	return build, err
}
