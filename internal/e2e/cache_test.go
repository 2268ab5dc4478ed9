package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/sys/cache"
	"dagger/kiln/internal/sys/files"
)

// hitRate returns the ccache hit rate over all the steps in a log.
func hitRate(t testing.TB, log string) float64 {
	t.Helper()
	var hits, total int
	for _, line := range regexp.MustCompile(`ccache hits: .*`).FindAllString(log, -1) {
		for _, pair := range regexp.MustCompile(`(\d+)/(\d+)`).FindAllStringSubmatch(line, -1) {
			hit, _ := strconv.Atoi(pair[1])
			all, _ := strconv.Atoi(pair[2])
			hits, total = hits+hit, total+all
		}
	}
	require.Positive(t, total, log)
	t.Logf("%d hits in %d compiles", hits, total)
	return float64(hits) / float64(total)
}

func TestHeavyEmptyCacheHitsFromAnExportAndFromRedis(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	server, saved := startRedis(t, loopback(t)), filepath.Join(t.TempDir(), "saved objects")
	login := ccache.CredentialsVariable + "=" + awkwardPassword
	// The source is in a new directory each time.
	build := func(flags ...string) command {
		return kiln("build-llama", "--source", llamaOnRealGGML(t)).withArgs(flags...).with(login)
	}
	first, _ := build("--ccache-remote", server.url()).build(t)
	kiln("cache", "export", "-o", saved, "--max-days", "1").run(t)

	cacheEnv, dir := newCache(t)
	assert.Regexp(t, `^imported [1-9]\d+ entries`, kiln("cache", "import", "--from", saved).with(cacheEnv).run(t))
	tree, log := build().with(cacheEnv).build(t)
	assert.Greater(t, hitRate(t, log), 0.95)
	assert.Equal(t, readManifest(t, first), readManifest(t, tree))

	require.NoError(t, os.RemoveAll(dir.Ccache()))
	tree, log = build("--ccache-remote", server.url(), "--ccache-read-only").with(cacheEnv).build(t)
	assert.Greater(t, hitRate(t, log), 0.95)
	assert.Equal(t, readManifest(t, first), readManifest(t, tree))
}

func TestExportKeepsRecentEntriesAndImportToleratesBadExports(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	s, saved := newSandbox(t), testkit.Write(t, t.TempDir(), map[string]string{"notes.txt": "mine"})
	require.NoError(t, os.Remove(s.cache.Packages()), "the downloads of the other tests are not to be pruned")
	assert.Contains(t, s.kiln("cache", "load", "--from", t.TempDir()).run(t), "imported nothing")
	assert.Contains(t, s.kiln("cache", "load", "--from", saved).fail(t), "does not contain kiln-ccache.tar")
	export := func(flags ...string) string {
		return s.kiln(append([]string{"cache", "export", "-o", saved}, flags...)...).run(t)
	}

	s.buildSource("--shared").run(t)
	for _, name := range testkit.List(t, s.cache.Ccache()) {
		require.NoError(t, os.Chtimes(filepath.Join(s.cache.Ccache(), name), time.Time{}, time.Now().AddDate(0, 0, -3)))
	}
	s.buildSource().run(t)
	assert.Contains(t, export(), "exported 12 entries")
	all := testkit.Read(t, saved, ccache.IDFile)
	s.kiln("cache", "prune", "--all").run(t)
	assert.Contains(t, s.kiln("cache", "load", "--from", saved).run(t), "imported 12 entries")

	assert.InDelta(t, 1, hitRate(t, s.buildSource().run(t)), 0)
	stats := cmd("ccache", "--print-stats").with("CCACHE_DIR=" + s.cache.Ccache()).run(t)
	assert.Regexp(t, `files_in_cache\t12\n`, stats, "ccache counts the imported entries")
	export()
	assert.Equal(t, all, testkit.Read(t, saved, ccache.IDFile))
	assert.Contains(t, export("--max-days", "2"), "exported 6 entries")
	assert.NotEqual(t, all, testkit.Read(t, saved, ccache.IDFile))
	assert.Equal(t, []string{ccache.IDFile, ccache.Archive, "notes.txt"}, testkit.List(t, saved))

	s.kiln("cache", "prune", "--max-days", "2").run(t)
	assert.Contains(t, export(), "exported 6 entries")
	require.NoError(t, os.Truncate(filepath.Join(saved, ccache.Archive), 4000))
	s.kiln("cache", "prune", "--all").run(t)
	assert.Contains(t, s.kiln("cache", "load", "--from", saved).run(t), "the export is damaged")
	assert.Less(t, hitRate(t, s.buildSource().run(t)), 1.0)
}

func TestCacheShowsAndPrunes(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	kiln("toolchain").run(t)
	dir, current := t.TempDir(), "toolchains/"+filepath.Base(installLocked(t, "cpu"))+"/kiln-installed"
	const repository = "git/0123456789abcdef.git/HEAD"
	cacheEnv := cache.Variable + "=" + testkit.Write(t, dir, map[string]string{
		"CACHEDIR.TAG": "", "ccache/a/x": "12345", repository: "", "packages/a.conda": strings.Repeat("x", 3000),
		"work/0/left": "", "thesis.tex": "mine", "toolchains/cuda12-0123456789ab/cut-off": "",
	})
	archive, installed := filepath.Join(dir, "packages/a.conda"), filepath.Join(dir, "toolchains/cuda12-0123456789ab/a")
	require.NoError(t, os.Link(archive, installed))
	assert.Regexp(t, `(?s)^ccache +5 B +compiled objects\n.*toolchains +3.0 kB.*packages +0 B.*total +3.0 kB +in /`,
		kiln("cache").with(cacheEnv).run(t))
	assert.Contains(t, kiln("cache", "prune", "--all").with(cacheEnv).fail(t), "kiln did not write "+dir+"/thesis.tex")
	assert.Len(t, testkit.List(t, dir), 8)

	testkit.Write(t, dir, map[string]string{
		cache.Marker: "", current: "", "toolchains/cpu-0123456789ab/kiln-installed": "",
	})
	assert.Equal(t, "freed 3.0 kB; 5 B is left\n", kiln("cache", "prune").with(cacheEnv).run(t))
	assert.Equal(t, []string{"CACHEDIR.TAG", "ccache/a/x", repository, cache.Marker, "thesis.tex", current},
		testkit.List(t, dir))
	kiln("cache", "prune", "--all").with(cacheEnv).run(t)
	assert.Equal(t, []string{"CACHEDIR.TAG", cache.Marker, "thesis.tex"}, testkit.List(t, dir))
}

func TestHeavyHomeWithASpaceGivesTheSameTree(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	home := filepath.Join(t.TempDir(), "my home (2)")
	dir := cache.Dir(filepath.Join(home, ".cache", "kiln"))
	installed := filepath.Join(home, "go", "bin", "kiln")
	require.NoError(t, files.Copy(installed, os.DirFS(filepath.Dir(program)), "kiln"))
	there := func(args ...string) command {
		return cmd(append([]string{installed}, args...)...).with("HOME="+home, "XDG_CACHE_HOME=", cache.Variable+"=")
	}
	there("cache", "show").run(t)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir.Base())) })
	require.NoError(t, files.Symlink(sharedCache.Packages(), dir.Packages()))

	plain, _ := kiln("build-ggml", "--source", smallGGML()).build(t)
	tree, _ := there("build-ggml", "--source", smallGGML()).build(t)
	assert.Equal(t, verifiedFiles(t, plain), verifiedFiles(t, tree))
	_, log := there("build-ggml", "--source", smallGGML()).build(t)
	assert.InDelta(t, 1, hitRate(t, log), 0)
	assert.DirExists(t, dir.Ccache())
}

func TestCacheKeyFollowsTheTargetAndNotTheSource(t *testing.T) {
	t.Parallel()
	key := func(build string) string { return kiln("cache", "key", "--build", build).run(t) }
	base := key("build-llama --cuda")
	assert.Regexp(t, `^kiln-1-llama-cuda12-[0-9a-f]{12}\n$`, base)
	for _, same := range []string{
		"--ref b9000", "--source 'not made yet'", "--jobs 3 -o out", "--cuda-version 12 --cpu avx2",
	} {
		assert.Equal(t, base, key("build-llama --cuda "+same), same)
	}
	fromEnv := kiln("cache", "key", "--build", "build-llama --from-env").with("LLAMA_BUILD_CUDA=1").run(t)
	assert.True(t, strings.HasSuffix(fromEnv, "\n"+base), fromEnv)
	keys := map[string]bool{base: true}
	for _, other := range []string{
		"build-llama",
		"build-llama --cuda --gpu-archs 86",
		"build-llama --cuda --cuda-version 13",
		"build-stack --cuda",
		"build-stack --rocm",
		"build-llama --platform darwin/arm64 --macos-sdk sdk",
		"build-pytorch --source pytorch",
		"build-pytorch --python 3.10",
		"build-sglang",
	} {
		require.NotContains(t, keys, key(other), other)
		keys[key(other)] = true
	}
	assert.Contains(t, kiln("cache", "key", "--build", "build-llama --cpu avx3").fail(t), `--cpu: unknown value "avx3"`)
	assert.Contains(t, kiln("cache", "key", "--build", "cache prune --all").fail(t), "give a build command")
}
