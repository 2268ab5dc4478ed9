package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/sys/version"
)

// clearEngineCcache empties the Dagger engine's ccache, as on a new CI runner.
func clearEngineCcache(t *testing.T) {
	t.Helper()
	daggerCall(t, repo, "cache", "prune", "--max-size", "1kB").run(t)
}

// uniqueGGML returns real ggml with a unique comment, so that Dagger cannot reuse the cached ggml step.
func uniqueGGML(t *testing.T) string {
	t.Helper()
	source := filepath.Join(t.TempDir(), "ggml")
	require.NoError(t, os.CopyFS(source, os.DirFS(realGGML(t, "1.1.1"))))
	appendTo(t, source, "CMakeLists.txt", "# "+time.Now().String())
	return source
}

func TestDaggerHitsFromAFreshExportAndFromRedis(t *testing.T) {
	clearEngineCcache(t)
	server, saved := startRedis(t, engineListener(t, "0")), t.TempDir()
	build := func(options ...string) (string, string) {
		call := daggerCall(t, repo, options...).withArgs("build-ggml", "--source", uniqueGGML(t))
		return call.with("LOGIN=" + awkwardPassword).build(t)
	}
	remote := []string{"--ccache-remote", server.url(), "--ccache-credentials", "env://LOGIN"}
	export := func() string {
		daggerCall(t, repo, "cache", "export", "-o", saved).run(t)
		return testkit.Read(t, saved, ccache.IDFile)
	}

	before := export()
	first, log := build(remote...)
	assert.Less(t, hitRate(t, log), 0.05)
	assert.NotContains(t, log, "p@ss")
	assert.NotEqual(t, before, export(), "the same call gives what the volume holds now")

	// Import twice, because Dagger must not answer the second, identical call from its cache.
	for range 2 {
		clearEngineCcache(t)
		assert.Regexp(t, `imported [1-9]\d+ entries`, daggerCall(t, repo, "cache", "load", "--from", saved).run(t))
	}
	tree, log := build()
	assert.Greater(t, hitRate(t, log), 0.95)
	assert.Equal(t, testkit.Read(t, first, "lib", "libggml-cpu.a"), testkit.Read(t, tree, "lib", "libggml-cpu.a"))
	assert.Regexp(t, `ccache +[\d.]+ MB`, daggerCall(t, repo, "cache", "show").run(t))

	clearEngineCcache(t)
	_, log = build(append(remote, "--ccache-read-only")...)
	assert.Greater(t, hitRate(t, log), 0.95)

	cacheEnv, _ := newCache(t)
	kiln("cache", "load", "--from", saved).with(cacheEnv).run(t)
	_, log = kiln("build-ggml", "--source", uniqueGGML(t)).with(cacheEnv).build(t)
	assert.Greater(t, hitRate(t, log), 0.95, "the command line reads the engine's export")

	call := daggerCall(t, repo, "--ccache-remote", "redis://word@127.0.0.1", "build-ggml", "--source", smallGGML())
	assert.Contains(t, call.fail(t), "take the credentials out")
}

func TestDaggerRunsTheWorkflowsSteps(t *testing.T) {
	clearEngineCcache(t)
	job := func(source string) runner {
		options := ""
		base := os.Getenv("KILN_TEST_BASE")
		if base != "" {
			options = shellquote.Join("--base", base)
		}
		planning := newRunner(t, source, "MODULE="+repo, "TARGETS=cpu: build-llama --source . --shared")
		planning.step(t, "plan").run(t)
		var planned jobMatrix
		require.NoError(t, json.Unmarshal([]byte(planning.output(t, "matrix")), &planned))
		r := newRunner(t, source, "MODULE="+repo, "OPTIONS="+options).withJob(planned.Whole[0])
		r.step(t, "setup").run(t)
		return r
	}
	first := job(uniqueLlama(t))
	for _, id := range []string{"key", "import", "build", "export", "summary", "pack"} {
		first.step(t, id).run(t)
	}
	key := strings.TrimSpace(kiln("cache", "key", "--build", "build-llama --shared").run(t))
	assert.Regexp(t, `^prefix=`+key+`-cpu--\nid=\w{16}\n$`, testkit.Read(t, first.temp, "OUTPUT"))
	assert.Regexp(t, `(?s)^### cpu\n.*\n    \[ggml\] built in .*C 0/2`, testkit.Read(t, first.temp, "STEP_SUMMARY"))
	t.Log(testkit.Read(t, first.temp, "STEP_SUMMARY"))
	tree := t.TempDir()
	cmd("tar", "-xf", filepath.Join(first.temp, "kiln", "cpu.tar"), "-C", tree).run(t)
	consumer{tree: tree}.expect(t, "square 9", testdata("consumers", "llama.c"), "llama")

	clearEngineCcache(t)
	source := uniqueLlama(t)
	appendTo(t, source, "src/llama.cpp", "int broken = undeclared_one;")
	second := job(source)
	objects := os.DirFS(filepath.Join(first.temp, "kiln", "objects"))
	require.NoError(t, os.CopyFS(filepath.Join(second.temp, "kiln", "objects"), objects))
	second.step(t, "import").run(t)
	second.step(t, "build").fail(t)
	second.step(t, "export").run(t)
	second.step(t, "summary").run(t)
	summary := testkit.Read(t, second.temp, "STEP_SUMMARY")
	assert.Regexp(t, `(?s)Error: step llama failed.*undeclared_one.*\[ggml\] built in .*C 2/2`, summary)
	t.Log(summary)
}

func TestDaggerReproducesWithNoCacheAndKnowsItsVersion(t *testing.T) {
	assert.Contains(t, daggerCall(t, repo, "version").run(t), "\n"+version.Number)
	tree, _ := kiln("build-ggml", "--source", smallGGML()).build(t)
	again := daggerCall(t, repo,
		"reproduce", "--manifest", filepath.Join(tree, manifest.Path), "--source", smallGGML(), "--no-cache")
	for range 2 {
		log := again.run(t)
		assert.Regexp(t, `\[ggml\] built in .* C 0/2, C\+\+ 0/1`, log)
		assert.Contains(t, log, "identical")
	}
}

func TestDaggerCompilesForTheBuildersCPUOnEveryCall(t *testing.T) {
	build := daggerCall(t, repo, "build-ggml", "--source", smallGGML(), "--cpu", "native")
	for range 2 {
		_, log := build.build(t)
		assert.Contains(t, log, "[ggml] built in")
	}
}

func TestDaggerStopsItsCompilersOnCtrlC(t *testing.T) {
	daggerCall(t, repo)
	// If the engine has a local network bridge, the engine runs on this machine and the test can see its processes.
	require.NoError(t, engineListener(t, "0").Close())
	out, source := filepath.Join(t.TempDir(), "out"), uniqueLlama(t)
	call := daggerCall(t, repo, "build-llama", "--source", source, "-o", out)
	call.run(t)
	last, code := verifiedFiles(t, out), testkit.Read(t, source, "src", "llama.cpp")
	appendTo(t, source, "src/CMakeLists.txt", "execute_process(COMMAND mkfifo /tmp/stall.h)")
	appendTo(t, source, "src/llama.cpp", `#include "/tmp/stall.h"`)

	const compiler = "src/llama/src/llama.cpp"
	stopped := call.start(t)
	stopped.await(t, func() bool { return len(processesWith(compiler)) > 0 })
	stopped.stop(t, syscall.SIGINT, true)
	expectNoneRunning(t, compiler)
	assert.Equal(t, last, verifiedFiles(t, out))

	testkit.Write(t, source, map[string]string{"src/llama.cpp": code + "int changed;\n"})
	call.run(t)
	assert.NotEqual(t, last, verifiedFiles(t, out))
}

func TestDaggerModuleOfAnotherProjectUsesKiln(t *testing.T) {
	daggerCall(t, repo)
	module := filepath.Join(repo, "examples", "app")
	args := []string{"dagger", "--progress=plain", "-m", module, "call", "run", "--ggml", smallGGML()}
	base := os.Getenv("KILN_TEST_BASE")
	if base != "" {
		args = append(args, "--base", base)
	}
	assert.Contains(t, cmd(args...).run(t), "backends of ggml: 1")
}

func TestDaggerAndTheCommandLineShareKernels(t *testing.T) {
	daggerCall(t, repo)
	m, source, saved := newMachine(t), overlay(t, "ggml-small"), t.TempDir()
	appendTo(t, source, "src/ggml-cuda.cu", fmt.Sprintf("__device__ long unique = %d;", time.Now().UnixNano()))
	args := []string{"build-ggml", "--source", source, "--cuda", "--gpu-archs", "75,86"}
	kiln(args...).with(m.cacheEnv).build(t)
	kiln("cache", "export", "-o", saved).with(m.cacheEnv).run(t)
	daggerCall(t, repo, "cache", "load", "--from", saved).run(t)

	appendTo(t, source, "include/ggml.h", "enum { GGML_OP_NEW };")
	tree, log := daggerCall(t, repo, args...).build(t)
	assert.Contains(t, log, "kernels  ggml: 0 compiled, 2 reused")
	cold, _ := kiln(args...).with(m.empty(t)).build(t)
	assert.Equal(t, readManifest(t, cold), readManifest(t, tree))
}
