package e2e

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/manifest"
)

var engineError = sync.OnceValue(func() error { return exec.Command("dagger", "--silent", "core", "version").Run() })

// daggerCall calls a function of the module at address. daggerCall skips the test if there is no Dagger engine.
func daggerCall(t *testing.T, address string, args ...string) command {
	t.Helper()
	skipIfShort(t, "a Dagger engine")
	if err := engineError(); err != nil {
		t.Skipf("no Dagger engine: `dagger core version`: %v", err)
	}
	call := []string{"dagger", "--progress=plain", "-m", address, "call"}
	base := os.Getenv("KILN_TEST_BASE")
	if base != "" {
		call = append(call, "--base", base)
	}
	return cmd(append(call, args...)...).in(t.TempDir())
}

// engineListener listens on the network bridge of a local Dagger engine, so that the engine's containers can connect.
func engineListener(t *testing.T, port string) net.Listener {
	t.Helper()
	for _, name := range []string{"dagger0", "docker0"} {
		bridge, err := net.InterfaceByName(name)
		if err != nil {
			continue
		}
		addresses, err := bridge.Addrs()
		require.NoError(t, err)
		require.NotEmpty(t, addresses)
		listener, err := net.Listen("tcp", net.JoinHostPort(addresses[0].(*net.IPNet).IP.String(), port))
		if err != nil {
			t.Skipf("cannot serve the engine: %v", err)
		}
		return listener
	}
	t.Skip("cannot serve the engine: it is on no bridge of this machine")
	return nil
}

// uniqueLlama returns a llama.cpp fixture that no earlier run has left in the engine's cache.
func uniqueLlama(t *testing.T) string {
	t.Helper()
	source := smallLlama(t)
	appendTo(t, source, "ggml/CMakeLists.txt", "# "+time.Now().String())
	return source
}

func TestDaggerBuildsLlamaOnRealGGMLAsTheCommandLineDoes(t *testing.T) {
	daggerCall(t, repo)
	args := []string{"build-llama", "--source", llamaSource(t, "2026", realGGML(t, "1.1.1")), "--server", "--openssl"}
	start := time.Now()
	tree, _ := daggerCall(t, repo, args...).build(t)
	t.Logf("first call: %v", time.Since(start))
	checkTree(t, tree)
	c := consumer{tree: tree}
	c.expect(t, "work 20, area 9, answer 42, https 1", testdata("consumers", "llama-all.cpp"), c.libraries(t)...)

	start = time.Now()
	daggerCall(t, repo, args...).build(t)
	t.Logf("repeated call: %v", time.Since(start))
	assert.Less(t, time.Since(start), 5*time.Second)

	local, _ := kiln(args...).build(t)
	assert.Equal(t, testkit.Read(t, local, manifest.Path), testkit.Read(t, tree, manifest.Path))
}

func TestDaggerTakesAWebUIAndTheFlagsForCodeAsTheCommandLineDoes(t *testing.T) {
	daggerCall(t, repo)
	source := testkit.Write(t, smallLlama(t), map[string]string{"tools/ui/package.json": "{}"})
	embedWebUI(t, source)
	ui := testkit.Write(t, t.TempDir(), map[string]string{"index.html": "<p>a page</p>"})
	inputs := []string{"--source", source, "--web-ui", ui}
	args := append([]string{
		"build-llama", "--programs", "all", "--llama-version", "b9000", "--cpu", "avx-vnni",
		"--build-type", "RelWithDebInfo", "--sanitize", "undefined", "--visibility", "default",
		"--single-library", "engines",
	}, inputs...)
	tree, _ := daggerCall(t, repo, args...).build(t)
	local, _ := kiln(args...).build(t)
	assert.Equal(t, testkit.Read(t, local, manifest.Path), testkit.Read(t, tree, manifest.Path))
	assert.Len(t, readManifest(t, tree).Sources[0].WebUI, 64)

	again := daggerCall(t, repo, "reproduce", "--manifest", filepath.Join(tree, manifest.Path), "--yes")
	assert.Contains(t, again.withArgs(inputs...).run(t), manifest.Identical)
}

func TestDaggerBuildsCUDA(t *testing.T) {
	args := []string{"build-llama", "--source", smallLlama(t), "--cuda", "--gpu-archs", "80,90-real", "--shared"}
	start := time.Now()
	tree, _ := daggerCall(t, repo, args...).build(t)
	t.Logf("first call: %v", time.Since(start))
	c := consumer{tree: tree, cuda: cudaToolkit(t, "12")}
	code := gpuCode(t, c.cuda, filepath.Join(tree, "lib", "libggml-cuda.so"))
	assert.Equal(t, []string{"sm_80.cubin", "sm_80.ptx", "sm_90.cubin"}, code)
	c.expect(t, "square 9, 2 back ends", testdata("consumers", "llama.c"), "llama")

	local, _ := kiln(args...).build(t)
	assert.Equal(t, testkit.Read(t, local, manifest.Path), testkit.Read(t, tree, manifest.Path))
}

func TestDaggerInstallsABackendBesideTheCompilers(t *testing.T) {
	args := []string{"build-llama", "--source", llamaOnRealGGML(t), "--backends", "blas", "--programs", "llama-cli"}
	tree, _ := daggerCall(t, repo, args...).build(t)
	consumer{tree: tree}.expect(t, "BLAS computes 256", testdata("consumers", "devices.cpp"), "ggml")
	local, _ := kiln(args...).build(t)
	assert.Equal(t, testkit.Read(t, local, manifest.Path), testkit.Read(t, tree, manifest.Path))
}

func TestDaggerRunsOnlyTheStagesThatChanged(t *testing.T) {
	source := uniqueLlama(t)
	_, log := daggerCall(t, repo, "build-llama", "--source", source).build(t)
	assert.Contains(t, log, "[ggml] built in")

	_, log = daggerCall(t, repo, "build-llama", "--source", source, "--jobs", "1").build(t)
	assert.NotContains(t, log, "built in")

	appendTo(t, source, "src/llama.cpp", "int changed;")
	_, log = daggerCall(t, repo, "build-llama", "--source", source, "--server", "--jobs", "1").build(t)
	assert.NotContains(t, log, "[ggml] built in")
	assert.Contains(t, log, "[llama] compiling, 1 at a time")
}

func TestDaggerResolvesAMovingRefOnEveryCall(t *testing.T) {
	daggerCall(t, repo)
	const token = "tok3n-s3cret"
	source, served := uniqueLlama(t), t.TempDir()
	require.NoError(t, os.Symlink(filepath.Join(source, ".git"), filepath.Join(served, "llama.git")))
	server := testkit.ServeGit(t, served, engineListener(t, "0"), testkit.Login("ci", token))
	build := func(ref string) (string, string) {
		call := daggerCall(t, repo, "--git-credentials", "env://LOGIN",
			"build-llama", "--repo", server.URL+"/llama.git", "--ref", ref)
		tree, log := call.with("LOGIN=" + withToken(server.URL, token)).build(t)
		assert.NotContains(t, log, token)
		return readManifest(t, tree).Sources[0].Commit, log
	}
	testkit.Commit(t, source)
	assert.Contains(t, daggerCall(t, repo, "build-llama", "--repo", server.URL+"/llama.git", "--ref", "main").fail(t),
		"give credentials as `dagger call --git-credentials env://NAME")
	var head string
	for range 2 {
		head = testkit.Commit(t, source)
		got, _ := build("main")
		assert.Equal(t, head, got)
	}
	_, log := build("main")
	assert.Contains(t, log, "[llama ref] main of")
	assert.NotContains(t, log, "built in")

	// Dagger prints the arguments of the call, but credentials in the arguments must reach no step and no output.
	head = testkit.Commit(t, source)
	address := withToken(server.URL, token) + "/llama.git"
	tree, log := daggerCall(t, repo, "build-llama", "--repo", address, "--ref", "main").build(t)
	checkTree(t, tree, token)
	assert.NotRegexp(t, `(withExec|\[llama|setSecret).*`+token, log)

	server.Close()
	got, _ := build(head)
	assert.Equal(t, head, got, "a known commit needs no network")
}

func TestDaggerReportsFailuresAsTheCommandLineDoes(t *testing.T) {
	log := daggerCall(t, repo, "build-llama", "--source", smallGGML(), "--cpu", "avx3").fail(t)
	assert.Contains(t, log, `--cpu: unknown value "avx3"`)
	assert.Contains(t, log, "--source: this is ggml, not llama.cpp")
	assert.NotContains(t, log, "withExec")

	source := smallLlama(t)
	appendTo(t, source, "src/llama.cpp", "int broken = undeclared_one;")
	log = daggerCall(t, repo, "build-llama", "--source", source).fail(t)
	assert.Regexp(t, `(?s)Error: step llama failed\s+command: .*'undeclared_one' was not declared`, log)
}

func TestDaggerToolchainIsAContainerToWorkIn(t *testing.T) {
	const versions = `sh,-c,$CXX --version && nvcc --version`
	out := daggerCall(t, repo, "toolchain", "--cuda", "with-exec", "--args", versions, "stdout").run(t)
	assert.Contains(t, out, "conda-forge gcc 12")
	assert.Contains(t, out, "release 12.9")
}

func TestDaggerModuleWorksFromItsGitURL(t *testing.T) {
	daggerCall(t, repo)
	served := t.TempDir()
	testkit.Git(t, served, "clone", "--quiet", "--bare", cloneOfKiln(t), "kiln.git")
	// Dagger drops the port from a module's address.
	server := testkit.ServeGit(t, served, engineListener(t, "80"), nil)
	module := strings.TrimSuffix(server.URL, ":80") + "/kiln.git@main"
	tree, _ := daggerCall(t, module, "build-llama", "--source", smallLlama(t)).build(t)
	consumer{tree: tree}.expect(t, "square 9", testdata("consumers", "llama.c"), "llama")
}

func TestDaggerRebuildsOnlyTheEngineWhoseRefChanged(t *testing.T) {
	daggerCall(t, repo)
	whisper, served := fixture(t, smallGGML(), "whisper"), t.TempDir()
	first := testkit.Commit(t, whisper)
	appendTo(t, whisper, "src/whisper.cpp", "int changed;")
	second := testkit.Commit(t, whisper)
	require.NoError(t, os.Symlink(filepath.Join(whisper, ".git"), filepath.Join(served, "whisper.git")))
	server := testkit.ServeGit(t, served, engineListener(t, "0"), nil)
	args := []string{
		"build-stack", "--llama-source", uniqueLlama(t), "--sd-source", sdSource(t, "883", smallGGML()),
		"--whisper-repo", server.URL + "/whisper.git", "--whisper-ref",
	}
	built := regexp.MustCompile(`\[([\w-]+)\] built in`)

	_, log := daggerCall(t, repo, append(args, first)...).build(t)
	assert.Len(t, built.FindAllString(log, -1), 4)
	tree, log := daggerCall(t, repo, append(args, second)...).build(t)
	assert.Equal(t, []string{"[whisper] built in"}, built.FindAllString(log, -1))
	const want = "agree 1, header 160, library 160, result 48"
	consumer{tree: tree}.expect(t, want, testdata("consumers", "stack.cpp"), stackLibraries...)

	local, _ := kiln(append(args, second)...).build(t)
	assert.Equal(t, testkit.Read(t, local, manifest.Path), testkit.Read(t, tree, manifest.Path))
}

func TestDaggerRuntimeContainerIsSmallAndRunsThePrograms(t *testing.T) {
	source := fixture(t, smallGGML(), "whisper")
	build := daggerCall(t, repo, "build-whisper", "--source", source, "--programs", "whisper-cli", "--shared")
	tree, _ := build.build(t)
	run := daggerCall(t, repo, "runtime", "--tree", tree, "with-exec", "--use-entrypoint", "--args", "x", "stdout")
	assert.Contains(t, run.run(t), "whisper agrees: 1")

	image := filepath.Join(t.TempDir(), "image.tar")
	daggerCall(t, repo, "runtime", "--tree", tree, "export", "--path", image).run(t)
	info, err := os.Stat(image)
	require.NoError(t, err)
	t.Logf("image: %d bytes", info.Size())
	assert.Less(t, info.Size(), int64(10<<20))

	source = sdSource(t, "650", smallGGML())
	tree, _ = daggerCall(t, repo, "build-stable-diffusion", "--source", source, "--webp").build(t)
	assert.Contains(t, daggerCall(t, repo, "runtime", "--tree", tree).fail(t), "it has no programs")
}

func TestDaggerRuntimeContainerForCUDANeedsOnlyTheDriver(t *testing.T) {
	build := []string{
		"build-llama", "--source", smallLlama(t), "--programs", "llama-server", "--openssl",
		"--cuda", "--gpu-archs", "80",
	}
	tree, _ := daggerCall(t, repo, build...).build(t)
	assert.Contains(t, daggerCall(t, repo, "runtime", "--tree", tree).fail(t), "build with --cuda-runtime bundle")

	tree, _ = daggerCall(t, repo, append(build, "--cuda-runtime", "bundle")...).build(t)
	stub := filepath.Join(cudaLibraries(cudaToolkit(t, "12")), "stubs", "libcuda.so")
	assert.Contains(t, daggerCall(t, repo, "runtime", "--tree", tree,
		"with-file", "--path", "/usr/lib/x86_64-linux-gnu/libcuda.so.1", "--source", stub,
		"with-exec", "--args", "llama-server", "stdout").run(t), "20, 2 back ends")
}

func TestDaggerCrossCompilesAsTheCommandLineDoes(t *testing.T) {
	for _, platform := range []string{"linux/arm64", "darwin/arm64"} {
		args := []string{
			"build-llama", "--source", smallLlama(t), "--platform", platform, "--shared", "--programs", "llama-cli",
		}
		tree, _ := daggerCall(t, repo, args...).build(t)
		local, _ := kiln(args...).build(t)
		assert.Equal(t, testkit.Read(t, local, manifest.Path), testkit.Read(t, tree, manifest.Path))
		assert.Contains(t, daggerCall(t, repo, "runtime", "--tree", tree).fail(t), "it is for "+platform)
	}
}
