//go:build slow

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/sys/files"
)

// torchGenerators counts the fixture's files for protoc and for SLEEF's generator. Each shard may compile them.
const torchGenerators = 2

func TestShardsOfPyTorchGiveEveryHitAndTheSameWheel(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	build := kiln("build-pytorch", "--source", pytorchSource(t, "setuptools")).with(m.cacheEnv)
	whole, wholeLog := build.build(t)
	exports, logs := m.runShards(t, build, 2)
	assert.InDelta(t, compiled(wholeLog), compiled(logs), torchGenerators, logs)
	assert.NotContains(t, logs, "Traceback", "the backend is stopped on purpose")

	kiln("cache", "load", "--from", filepath.Join(exports, "1")).with(m.empty(t)).run(t)
	assert.Positive(t, build.estimate(t).Misses)
	kiln("cache", "load", "--from", exports).with(m.cacheEnv).run(t)
	assert.Zero(t, build.estimate(t).Misses, "most files include a generated header")
	joined, log := build.build(t)
	assertAllHits(t, log)
	assert.Equal(t, testkit.Read(t, whole, manifest.Path), testkit.Read(t, joined, manifest.Path))
}

// The rough fixture has a generator, whose own source each shard may compile.
func TestShardsOfLlamaWithItsServerAndCUDA(t *testing.T) {
	t.Parallel()
	source := llamaSource(t, "2026", smallGGML())
	require.NoError(t, files.CopyAll(filepath.Join(source, "ui"), os.DirFS(testdata("rough", "llama", "tools", "ui"))))
	appendTo(t, source, "CMakeLists.txt", `add_subdirectory(ui)
		target_link_libraries(llama-ui PRIVATE llama-common)
		target_link_libraries(llama-server PRIVATE llama-ui)`)
	checkShards(t, kiln("build-llama", "--source", source, "--programs", "llama-server", "--shared",
		"--cuda", "--gpu-archs", "80,90"), 1)
}
