package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/cache"
	"dagger/kiln/internal/sys/files"
)

// machine has its own cache, whose ccache the test can empty.
type machine struct {
	cacheEnv string
	cache    cache.Dir
}

func newMachine(t testing.TB) machine {
	t.Helper()
	needsToolchain(t)
	var m machine
	m.cacheEnv, m.cache = newCache(t)
	return m
}

// empty returns the variable that selects the machine, after it has emptied the machine's ccache.
func (m machine) empty(t testing.TB) string {
	t.Helper()
	require.NoError(t, os.RemoveAll(m.cache.Ccache()))
	return m.cacheEnv
}

// runShards runs each shard from an empty ccache. It returns the directory of their exports, and their logs.
func (m machine) runShards(t *testing.T, build command, count int) (exports, logs string) {
	t.Helper()
	exports = t.TempDir()
	for i := 1; i <= count; i++ {
		shard := build.withArgs("--shard", fmt.Sprint(i, "/", count), "-o", filepath.Join(exports, strconv.Itoa(i)))
		logs += shard.with(m.empty(t)).run(t)
	}
	return exports, logs
}

// compiled counts the compiles that missed the cache.
func compiled(log string) (count int) {
	for _, line := range regexp.MustCompile(`ccache hits: .*`).FindAllString(log, -1) {
		for _, pair := range regexp.MustCompile(`(\d+)/(\d+)`).FindAllStringSubmatch(line, -1) {
			hits, _ := strconv.Atoi(pair[1])
			all, _ := strconv.Atoi(pair[2])
			count += all - hits
		}
	}
	return count
}

func assertAllHits(t testing.TB, log string) {
	t.Helper()
	assert.Contains(t, log, "ccache hits: C")
	assert.Zero(t, compiled(log), log)
}

// checkShards checks that three shards do the work of one build, apart from the compiles of generators, and that
// another machine then compiles nothing and gets the same bytes.
func checkShards(t *testing.T, build command, generators int) (joiner machine, exports string) {
	t.Helper()
	first := newMachine(t)
	whole, wholeLog := build.with(first.cacheEnv).build(t)
	exports, logs := first.runShards(t, build, 3)
	assert.InDelta(t, compiled(wholeLog)+generators, compiled(logs), float64(generators), logs)

	joiner = newMachine(t)
	assert.Equal(t, 3, countMatches("imported ", kiln("cache", "load", "--from", exports).with(joiner.cacheEnv).run(t)))
	joined, log := build.with(joiner.cacheEnv).build(t)
	assertAllHits(t, log)
	assert.Equal(t, verifiedFiles(t, whole), verifiedFiles(t, joined))
	assert.Equal(t, testkit.Read(t, whole, manifest.Path), testkit.Read(t, joined, manifest.Path))
	return joiner, exports
}

func TestThreeShardsOfAStackGiveEveryHitAndTheSameBytes(t *testing.T) {
	t.Parallel()
	build := kiln(stackFlags(t, smallGGML(), "883")...).withArgs("--shared")
	joiner, exports := checkShards(t, build, 0)
	whole, _ := build.with(joiner.cacheEnv).build(t)

	// One shard is lost, and another is cut short.
	require.NoError(t, os.RemoveAll(filepath.Join(exports, "1")))
	require.NoError(t, os.Truncate(filepath.Join(exports, "2", ccache.Archive), 3000))
	kiln("cache", "load", "--from", exports).with(joiner.empty(t)).run(t)
	joined, log := build.with(joiner.cacheEnv).build(t)
	assert.Positive(t, compiled(log))
	assert.Positive(t, hitRate(t, log))
	assert.Equal(t, verifiedFiles(t, whole), verifiedFiles(t, joined))
}

func TestShardsFillTheRemote(t *testing.T) {
	t.Parallel()
	m, server := newMachine(t), httpStore(t, "token")
	build := kiln("build-llama", "--source", smallLlama(t), "--ccache-remote", server.URL).
		with(ccache.CredentialsVariable + "=token")
	m.runShards(t, build, 2)
	_, log := build.with(m.empty(t)).build(t)
	assertAllHits(t, log)
}

func TestShardExportsOnlyItsShareAndKeepsOtherFiles(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	s := newSandbox(t)
	s.buildSource().run(t)
	out := testkit.Write(t, t.TempDir(), map[string]string{"notes": "mine"})
	shard := func(which string) string { return s.buildSource("--shard", which, "-o", out).run(t) }
	// ccache has a manifest and an object for each of the three files.
	assert.Regexp(t, `shard 1/1: 3 of 3 files\nexport   6 entries`, shard("1/1"))
	assert.Regexp(t, `shard 2/3: 1 of 3 files\nexport   2 entries.*\nccache   ggml: C(\+\+)? 1/1\n`, shard("2/3"))
	assert.Regexp(t, `shard 9/9: 0 of 3 files\nexport   0 entries`, shard("9/9"))
	assert.Contains(t, s.kiln("cache", "load", "--from", out).run(t), "imported 0 entries")
	assert.Equal(t, "mine", testkit.Read(t, out, "notes"))
	assert.Contains(t, s.buildSource("--shard", "1/2").fail(t), "holds the output of a build")

	appendTo(t, s.source, smallCXX, "int broken = undeclared_one;")
	assert.Regexp(t, `(?s)^kiln: step ggml failed.*the source/src/ggml-backend-reg.cpp.*undeclared_one`,
		finalError(t, s.buildSource("--shard", "1/1", "-o", out).fail(t)))
}

type estimate struct {
	Commits                string
	Files, Misses, Seconds int
}

func (c command) estimate(t *testing.T) estimate {
	t.Helper()
	out := t.TempDir()
	c.withArgs("--estimate", "-o", out).run(t)
	result, err := files.ReadJSON[estimate](filepath.Join(out, spec.EstimateFile))
	require.NoError(t, err)
	return result
}

func TestEstimateCountsTheMissesAndItsCommitsHoldAMovingRef(t *testing.T) {
	t.Parallel()
	m, source := newMachine(t), smallLlama(t)
	first := testkit.Commit(t, source)
	testkit.Git(t, source, "tag", "b9001")
	build := kiln("build-llama", "--repo", source, "--ref", "main").with(m.cacheEnv)
	cold := build.estimate(t)
	assert.Equal(t, "llama="+first, cold.Commits)
	assert.Equal(t, cold.Files, cold.Misses)
	assert.Positive(t, cold.Seconds)

	whole, log := build.build(t)
	assert.Equal(t, cold.Files, compiled(log), "the estimate compiles nothing")
	assert.Equal(t, estimate{Commits: cold.Commits, Files: cold.Files}, build.estimate(t))

	appendTo(t, source, "ggml/"+smallCXX, "int moved;")
	testkit.Commit(t, source)
	assert.Positive(t, build.estimate(t).Misses)
	held, _ := build.withArgs("--commits", cold.Commits).build(t)
	assert.Equal(t, testkit.Read(t, whole, manifest.Path), testkit.Read(t, held, manifest.Path))
	assert.Equal(t, []string{"b9001"}, readManifest(t, held).Sources[0].Tags)
}
