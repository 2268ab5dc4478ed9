package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/manifest"
)

// torchGenerators counts the fixture's files for protoc and for SLEEF's generator. Each shard may compile them.
const torchGenerators = 2

func TestHeavyShardsOfPyTorchGiveEveryHitAndTheSameWheel(t *testing.T) {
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

func TestPyTorchShardReportsWhatStopsIt(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	source := pytorchSource(t, "scikit-build")
	require.NoError(t, os.RemoveAll(filepath.Join(source, "third_party", "ideep")))
	out := filepath.Join(t.TempDir(), "out")
	shard := kiln("build-libtorch", "--shard", "1/2", "-o", out)
	assert.Contains(t, finalError(t, shard.withArgs("--source", source).fail(t)), "PyTorch dropped MKLDNN")
	given := testkit.Wheel(t, t.TempDir(), "torch", "1.0", "", nil)
	assert.Contains(t, shard.withArgs("--wheel", given).fail(t), "nothing is compiled")
	assert.NoDirExists(t, out)
}
