package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

func testdata(path ...string) string { return filepath.Join(repo, "testdata", filepath.Join(path...)) }

// realGGML returns the directory of an upstream release of ggml.
func realGGML(t testing.TB, version string) string {
	t.Helper()
	skipIfShort(t, "a downloaded release of ggml")
	dir := filepath.Join(devDir, "ggml-"+version)
	require.DirExists(t, dir, "`make test-inputs` downloads it")
	return dir
}

// unoptimized compiles real ggml in a third of the time. Use the flag in tests that do not depend on the machine code.
const unoptimized = "--cmake-args=-DCMAKE_C_FLAGS_RELEASE=-DNDEBUG -DCMAKE_CXX_FLAGS_RELEASE=-DNDEBUG"

func smallGGML() string { return testdata("ggml-small") }

// overlay copies the named testdata directories into one new directory.
func overlay(t testing.TB, names ...string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "the source")
	for _, name := range names {
		require.NoError(t, os.CopyFS(dir, os.DirFS(testdata(name))))
	}
	return dir
}

// fixture returns an overlay with a ggml subdirectory, stripped of the files that the engines omit from their copy.
func fixture(t testing.TB, ggml string, names ...string) string {
	t.Helper()
	dir := overlay(t, names...)
	require.NoError(t, os.CopyFS(filepath.Join(dir, "ggml"), os.DirFS(ggml)))
	for _, name := range []string{"ggml.pc.in", "tests", "examples", "LICENSE"} {
		require.NoError(t, os.RemoveAll(filepath.Join(dir, "ggml", name)))
	}
	return dir
}

func llamaSource(t testing.TB, year, ggml string) string {
	t.Helper()
	return fixture(t, ggml, "llama/base", "llama/"+year)
}

func smallLlama(t testing.TB) string {
	t.Helper()
	return llamaSource(t, "2026", smallGGML())
}

// llamaOnRealGGML returns the llama.cpp fixture with the current release of ggml.
func llamaOnRealGGML(t testing.TB) string {
	t.Helper()
	return llamaSource(t, "2026", realGGML(t, "1.1.1"))
}

func appendTo(t testing.TB, dir, name, text string) {
	t.Helper()
	testkit.Write(t, dir, map[string]string{name: testkit.Read(t, dir, name) + text + "\n"})
}
