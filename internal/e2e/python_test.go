package e2e

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/output/wheel"
	"dagger/kiln/internal/target/toolchain"
)

// installLocked installs one of kiln's locks and returns the install directory.
func installLocked(t testing.TB, name string) string {
	t.Helper()
	needsToolchain(t)
	kiln("install", name).run(t)
	sets, err := toolchain.Find(sharedCache, name)
	require.NoError(t, err)
	return sets[0].Prefix
}

// venv is a Python virtual environment that is independent of any build. base is the Python that created the
// environment, and provides pip.
type venv struct{ base, python string }

func newVenv(t testing.TB, prefix string, options ...string) venv {
	t.Helper()
	dir := t.TempDir()
	v := venv{base: filepath.Join(prefix, "bin", "python"), python: filepath.Join(dir, "bin", "python")}
	cmd(slices.Concat([]string{v.base, "-I", "-m", "venv", "--without-pip"}, options, []string{dir})...).run(t)
	return v
}

// install returns a `pip install` command that uses no index.
func (v venv) install(args ...string) command {
	pip := cmd(v.base, "-I", "-m", "pip", "--isolated", "--python", v.python)
	return pip.withArgs("install", "--no-index", "--no-compile").withArgs(args...)
}

func (v venv) run(code string) command { return cmd(v.python, "-I", "-c", code) }

func glob(t testing.TB, dir, pattern string) []string {
	t.Helper()
	found, err := filepath.Glob(filepath.Join(dir, pattern))
	require.NoError(t, err)
	return found
}

// unpackWheel fails the test unless exactly one file matches the pattern, and the file's name matches its metadata.
func unpackWheel(t testing.TB, dir, pattern string) (archive string, w *wheel.Wheel) {
	t.Helper()
	found := glob(t, dir, pattern)
	require.Len(t, found, 1, "%s among %s", pattern, glob(t, dir, "*"))
	w, err := wheel.Unpack(t.Context(), found[0], t.TempDir())
	require.NoError(t, err)
	require.Equal(t, filepath.Base(found[0]), w.String())
	return found[0], w
}
