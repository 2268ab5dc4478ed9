package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/manifest"
)

func TestCallersEnvironmentNeverReachesALockedBuild(t *testing.T) {
	t.Parallel()
	poison := testkit.Write(t, t.TempDir(), map[string]string{"stdio.h": "#error the caller's include path\n"})
	source := smallLlama(t)
	clean, _ := kiln("build-llama", "--source", source).build(t)
	dirty, log := kiln("build-llama", "--source", source).with(
		"CC=/bin/false", "CXX=/bin/false", "CFLAGS=--no-such-flag", "CXXFLAGS=--no-such-flag", "LDFLAGS=--no-such-flag",
		"CPATH="+poison, "CMAKE_TOOLCHAIN_FILE=/no/such/file", "CMAKE_GENERATOR=none",
		"CCACHE_DISABLE=1", "GGML_CUDA=1",
	).build(t)
	assert.Contains(t, log, "ccache hits: C 2/2")
	assert.Equal(t, testkit.Read(t, clean, manifest.Path), testkit.Read(t, dirty, manifest.Path))
}

func TestBuildReachesNeitherTheNetworkNorSystemLibraries(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	require.FileExists(t, "/usr/include/stdio.h")
	source := smallLlama(t)
	appendTo(t, source, "CMakeLists.txt", `
		file(DOWNLOAD `+server.URL+` ${CMAKE_BINARY_DIR}/ui.tar.gz STATUS status)
		message("download: ${status}")
		find_file(machines stdio.h PATHS /usr/include NO_DEFAULT_PATH)
		message("found: ${machines}")`)
	_, log := kiln("build-llama", "--source", source).build(t)
	assert.Regexp(t, `download: [1-9]`, log)
	assert.Zero(t, requests.Load())
	assert.Contains(t, log, "found: "+sharedCache.Toolchains())
}

func TestSystemToolchain(t *testing.T) {
	t.Parallel()
	cacheEnv, dir := newCache(t)
	build := kiln("build-llama", "--source", smallLlama(t), "--toolchain", "system", "--shared")
	tree, _ := build.with(cacheEnv, "PATH=/usr/bin:/bin").build(t)
	assert.NoDirExists(t, dir.Toolchains())
	checkTree(t, tree)
	assert.Contains(t, cmd("/usr/bin/c++", "--version").run(t), readManifest(t, tree).Toolchain.Tools["c++"]+"\n")
	consumer{tree: tree}.expect(t, "square 9", testdata("consumers", "llama.c"), "llama")
}

func TestMissingToolsAreNamed(t *testing.T) {
	t.Parallel()
	cacheEnv, _ := newCache(t)
	bare := []string{cacheEnv, "PATH=" + t.TempDir()}
	log := kiln("build-llama", "-o", t.TempDir()).with(bare...).fail(t)
	assert.Contains(t, log, "micromamba is not on PATH: install it")
	assert.Contains(t, log, "git is not on PATH: install it")

	build := kiln("build-ggml", "--source", smallGGML(), "--cuda", "--toolchain", "system", "-o", t.TempDir())
	log = build.with(bare...).fail(t)
	for _, tool := range []string{"cc", "c++", "cmake", "ninja", "ccache", "nvcc"} {
		assert.Contains(t, log, " "+tool+" is not on PATH: install ")
	}
}

func TestToolchainEnvironmentCompiles(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	dir := testkit.Write(t, t.TempDir(), map[string]string{
		"main.c": "#include <stdio.h>\nint main(void) { puts(__VERSION__); }\n",
	})
	kiln("toolchain").run(t)
	script := kiln("toolchain").run(t) + `"$CC" main.c -o main && ./main && command -v ninja`
	out := cmd("sh", "-c", script).in(dir).run(t)
	assert.Regexp(t, `^12\.`, out)
	assert.Contains(t, out, sharedCache.Toolchains())
	assert.NotContains(t, cmd("readelf", "--dynamic", filepath.Join(dir, "main")).run(t), "PATH")
}

func TestToolchainLinksWithMakeAndPkgConfigOnABareMachine(t *testing.T) {
	t.Parallel()
	tree, _ := kiln("build-llama", "--source", smallLlama(t)).build(t)
	dir := testkit.Write(t, t.TempDir(), map[string]string{
		"app.c":    testkit.Read(t, testdata("consumers", "llama.c")),
		"Makefile": "a.out: app.c\n\tcc app.c $$(PKG_CONFIG_PATH=out/lib/pkgconfig pkg-config --cflags --libs llama)\n",
	})
	require.NoError(t, os.Rename(tree, filepath.Join(dir, "out")))
	kiln("toolchain").run(t)

	bare, _, _ := strings.Cut(stubMicromamba(t), ":")
	kiln("toolchain", "--", "make").in(dir).with(bare).run(t)
	assert.Contains(t, cmd(filepath.Join(dir, "a.out")).run(t), "square 9")
	assert.Contains(t, kiln("toolchain", "--", "c++", "--version").with(bare).run(t), "conda-forge gcc 12.")
	assert.Empty(t, readManifest(t, filepath.Join(dir, "out")).Toolchain.Addons)
}
