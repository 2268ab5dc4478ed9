//go:build slow

package e2e

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/files"
)

func TestCondaForgesLlamaBenchRunsAModelOnKilnsGGML(t *testing.T) {
	prefix := filepath.Join(devDir, "llama.cpp-9222")
	require.DirExists(t, prefix, "`make test-all` installs it")
	tree, _ := kiln("build-ggml", "--source", realGGML(t, "0.17.0"), "--shared").build(t)

	// Copy the program and llama.cpp's libraries into kiln's tree. Other libraries, such as OpenSSL, are not copied.
	libraries, err := fs.Glob(os.DirFS(prefix), "lib/libllama*")
	require.NoError(t, err)
	for _, name := range append(libraries, "bin/llama-bench") {
		require.NoError(t, files.CopyEntry(filepath.Join(tree, name), os.DirFS(prefix), name))
	}
	bench, dir := filepath.Join(tree, "bin", "llama-bench"), t.TempDir()
	path := "LD_LIBRARY_PATH=" + filepath.Join(tree, "lib") + ":" + filepath.Join(prefix, "lib")
	loaded := cmd("/usr/bin/ldd", bench).with(path).run(t)
	assert.Contains(t, loaded, "libggml-cpu.so.0 => "+tree)
	assert.NotContains(t, loaded, prefix+"/lib/libggml")

	writer := consumer{tree: tree}.viaPkgConfig(t, testdata("consumers", "random-model.cpp"), "ggml")
	cmd(writer).with(path).in(dir).run(t)
	run := cmd(bench, "-m", "model.gguf", "-p", "32", "-n", "8", "-r", "2", "-t", "1", "-o", "json")
	process := run.with(path).in(dir).exec(t)
	process.Stderr = t.Output()
	out, err := process.Output()
	require.NoError(t, err)

	var runs []struct {
		Backends        string
		Prompt          int     `json:"n_prompt"`
		Generated       int     `json:"n_gen"`
		TokensPerSecond float64 `json:"avg_ts"`
	}
	require.NoError(t, json.Unmarshal(out, &runs))
	require.Len(t, runs, 2)
	assert.Equal(t, []int{32, 8}, []int{runs[0].Prompt, runs[1].Generated})
	for _, run := range runs {
		assert.Equal(t, "CPU", run.Backends, "conda-forge's own ggml would add BLAS and Vulkan")
		assert.Positive(t, run.TokensPerSecond)
	}
}
