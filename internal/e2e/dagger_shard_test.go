package e2e

import (
	"fmt"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/manifest"
)

// loadEngineShards builds each shard on an empty cache, loads all the exports, and returns their directory.
func loadEngineShards(t *testing.T, count int, args []string) string {
	t.Helper()
	exports := t.TempDir()
	for i := 1; i <= count; i++ {
		clearEngineCcache(t)
		shard := daggerCall(t, repo, args...).withArgs("--shard", fmt.Sprint(i, "/", count))
		assert.Contains(t, shard.withArgs("-o", filepath.Join(exports, strconv.Itoa(i))).run(t), "built    shard")
	}
	clearEngineCcache(t)
	daggerCall(t, repo, "cache", "load", "--from", exports).run(t)
	return exports
}

func TestDaggerJoinsThreeShardsWithEveryHit(t *testing.T) {
	daggerCall(t, repo)
	source := uniqueLlama(t)
	args := []string{"build-llama", "--source", source, "--cuda", "--gpu-archs", "80,90", "--shared"}
	clearEngineCcache(t)
	cold := daggerCall(t, repo, args...).estimate(t)
	assert.Equal(t, cold.Files, cold.Misses)

	exports := loadEngineShards(t, 3, args)
	assert.Zero(t, daggerCall(t, repo, args...).estimate(t).Misses)
	joined, log := daggerCall(t, repo, args...).withArgs("--timings").build(t)
	assertAllHits(t, log)
	assert.Regexp(t, `(?s)toolchains .*llama .* configuring .*slowest files`, log)

	m := newMachine(t)
	whole, _ := kiln(args...).with(m.cacheEnv).build(t)
	assert.Equal(t, testkit.Read(t, whole, manifest.Path), testkit.Read(t, joined, manifest.Path))
	kiln("cache", "load", "--from", exports).with(m.empty(t)).run(t)
	_, log = kiln(args...).with(m.cacheEnv).build(t)
	assertAllHits(t, log)
}

func TestDaggerJoinsShardsOfPyTorchWithEveryHit(t *testing.T) {
	daggerCall(t, repo)
	source := pytorchSource(t, "setuptools")
	appendTo(t, source, "CMakeLists.txt", "# "+time.Now().String())
	args := []string{"build-pytorch", "--source", source}
	loadEngineShards(t, 2, args)
	joined, log := daggerCall(t, repo, args...).build(t)
	assertAllHits(t, log)
	whole, _ := kiln(args...).build(t)
	assert.Equal(t, readManifest(t, whole), readManifest(t, joined))
}

func TestDaggerRunsTheModulesOwnBinary(t *testing.T) {
	_, log := daggerCall(t, repo, "build-llama", "--source", uniqueLlama(t)).build(t)
	assert.Contains(t, log, "[ggml] built in")
	assert.NotContains(t, log, "kiln-install-bootstrap")
	assert.NotContains(t, log, "kiln-install-git")
}
