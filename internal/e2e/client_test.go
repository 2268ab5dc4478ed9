//go:build slow || bench

package e2e

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/sys/files"
)

// client is conda-forge's llama-bench, on some ggml.
type client struct{ root, libraryPath string }

// condaClient runs on conda-forge's own ggml.
func condaClient(t *testing.T) client {
	t.Helper()
	prefix := filepath.Join(devDir, "llama.cpp-9222")
	require.DirExists(t, prefix, "`make test-client` installs it")
	return client{root: prefix, libraryPath: filepath.Join(prefix, "lib")}
}

// kilnClient runs on a shared ggml that kiln builds with the flags.
func kilnClient(t *testing.T, flags ...string) client {
	t.Helper()
	conda := condaClient(t)
	tree, _ := kiln("build-ggml", "--source", realGGML(t, "0.17.0"), "--shared").withArgs(flags...).build(t)

	// Copy the program and llama.cpp's libraries into kiln's tree. Other libraries, such as OpenSSL, are not copied.
	libraries, err := fs.Glob(os.DirFS(conda.root), "lib/libllama*")
	require.NoError(t, err)
	for _, name := range append(libraries, "bin/llama-bench") {
		require.NoError(t, files.CopyEntry(filepath.Join(tree, name), os.DirFS(conda.root), name))
	}
	c := client{root: tree, libraryPath: filepath.Join(tree, "lib") + ":" + conda.libraryPath}
	loaded := c.command("/usr/bin/ldd", c.program()).run(t)
	assert.Contains(t, loaded, "libggml-base.so.0 => "+tree)
	assert.NotContains(t, loaded, conda.root+"/lib/libggml")
	return c
}

func (c client) program() string { return filepath.Join(c.root, "bin", "llama-bench") }

func (c client) command(args ...string) command {
	return cmd(args...).with("LD_LIBRARY_PATH=" + c.libraryPath)
}

// writeModel returns the path of a model of random weights. c must be a kilnClient.
func (c client) writeModel(t *testing.T, weights, size string) string {
	t.Helper()
	dir := t.TempDir()
	writer := consumer{tree: c.root}.viaPkgConfig(t, testdata("consumers", "random-model.cpp"), "ggml")
	c.command(writer, weights, size).in(dir).run(t)
	return filepath.Join(dir, "model.gguf")
}

// clientRun is one row of llama-bench's results.
type clientRun struct {
	Backends        string
	Prompt          int     `json:"n_prompt"`
	Generated       int     `json:"n_gen"`
	TokensPerSecond float64 `json:"avg_ts"`
}

// bench returns the results for the prompt and for generation.
func (c client) bench(t *testing.T, model string, args ...string) []clientRun {
	t.Helper()
	process := c.command(c.program(), "-m", model, "-o", "json").withArgs(args...).exec(t)
	var log strings.Builder
	process.Stderr = &log
	out, err := process.Output()
	require.NoError(t, err, log.String())
	var runs []clientRun
	require.NoError(t, json.Unmarshal(out, &runs))
	require.Len(t, runs, 2)
	return runs
}
