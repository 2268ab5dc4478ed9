//go:build slow

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/target/platform"
)

func TestWindowsStackRunsWhenOptimized(t *testing.T) {
	checkWindowsStack(t, "--cmake-args=")
	checkWindowsStack(t, "--cmake-args=", "--shared")
}

func TestWindowsLoadsItsCPUPluginFromBesideGGML(t *testing.T) {
	tree, _ := kiln("build-ggml", "--source", realGGML(t, "1.1.1"), "--cpu", "all", unoptimized).
		withArgs(forWindows...).build(t)
	assert.FileExists(t, filepath.Join(tree, "bin", "ggml-cpu-haswell.dll"))
	windowsConsumer(t, tree).expect(t, "CPU computes 256", testdata("consumers", "devices.cpp"), "ggml")
}

func TestWindowsVulkanNeedsOnlyTheLoader(t *testing.T) {
	tree, _ := kiln("build-ggml", "--source", realGGML(t, "0.17.0"), "--backends", "vulkan", "--shared", unoptimized).
		withArgs(forWindows...).build(t)
	assert.Contains(t, importedDLLs(t, filepath.Join(tree, "bin", "ggml-vulkan.dll")), "vulkan-1.dll")
}

func TestMuslStaticStackRunsOnBothProcessors(t *testing.T) {
	checkRoughPrograms(t, consumer{tree: roughStack(t, "linux/amd64", "--cmake-args=", "--libc", "musl")})
	tree := roughStack(t, "linux/arm64", unoptimized, "--libc", "musl")
	checkRoughPrograms(t, arm64Consumer(tree, dotprodArm))
}

func TestUniversalRoughStackLinksWhenOptimized(t *testing.T) {
	tree := roughStack(t, "darwin/universal", "--cmake-args=")
	c := intelMacConsumer(tree, "darwin/universal")
	exe := c.viaPkgConfig(t, testdata("consumers", "rough-stack.cpp"), roughLibraries...)
	assert.Equal(t, bothProcessors, processors(t, exe))
}

func TestDesktopBuildsOfRealGGMLAreIdentical(t *testing.T) {
	b := newTwoBuilders(t)
	for _, flags := range [][]string{forWindows, {"--libc", "musl"}, {"--platform", "darwin/universal"}} {
		build := []string{"build-ggml", "--shared", "--programs", "simple-ctx", unoptimized}
		b.checkIdentical(t, realGGML(t, "1.1.1"), append(build, flags...)...)
	}
}

// The programs run on the distribution's musl. llama-cli catches an exception from libllama.so.
func TestMuslSharedStackRunsOnTheSystemsMusl(t *testing.T) {
	tree := roughStack(t, "linux/amd64", unoptimized, "--libc", "musl", "--shared")
	checkRoughPrograms(t, consumer{tree: tree})
	muslConsumer(tree).expect(t, "square 9, 1 back ends", testdata("consumers", "llama.c"), "llama")
	own := consumer{
		tree: tree, cc: "x86_64-unknown-linux-musl-clang", cxx: "x86_64-unknown-linux-musl-clang++",
		wrapper: kiln("toolchain", "--libc", "musl", "--"),
	}
	exe := own.viaCMake(t, testdata("consumers", "rough-stack.cpp"), roughLibraries...)
	assert.Contains(t, consumer{tree: tree}.run(t, exe), roughAnswer)
}

func TestMuslProgramForArm64RunsUnderQEMU(t *testing.T) {
	source := smallLlama(t)
	appendTo(t, source, "src/llama.cpp", testkit.Read(t, testdata("consumers", "newer-libstdc++.cpp")))
	tree, _ := kiln("build-llama", "--source", source, "--platform", "linux/arm64", "--libc", "musl",
		"--programs", "llama-cli").build(t)
	checkTree(t, tree)
	out := cmd("qemu-aarch64", "-cpu", dotprodArm, filepath.Join(tree, "bin", "llama-cli")).run(t)
	assert.Contains(t, out, "20, 1 back ends")
}

func TestUniversalSharedTreeOnRealGGML(t *testing.T) {
	tree, _ := kiln("build-ggml", "--source", realGGML(t, "1.1.1"), "--platform", "darwin/universal", "--shared",
		"--programs", "simple-ctx", unoptimized).build(t)
	checkTree(t, tree)
	thin := t.TempDir()
	for _, name := range []string{"bin/simple-ctx", "lib/libggml-cpu.dylib"} {
		assert.Equal(t, bothProcessors, processors(t, filepath.Join(tree, name)), name)
		half := filepath.Join(thin, filepath.Base(name))
		macToolchain("darwin/universal").
			withArgs("lipo", "-thin", "arm64", filepath.Join(tree, name), "-output", half).run(t)
		assert.Equal(t, "13.3", readMachO(t, half).minimum, "and its signature is still valid")
	}
	info, err := os.Stat(filepath.Join(tree, "bin", "simple-ctx"))
	require.NoError(t, err)
	assert.NotZero(t, info.Mode()&0o100)
	assert.Contains(t, kiln("verify", tree, "--run").run(t), "linked and not run")
}

func TestWindowsBuildsAreIdenticalOnTwoInstalls(t *testing.T) {
	source := smallLlama(t)
	appendTo(t, source, "src/llama.cpp", testkit.Read(t, testdata("consumers", "newer-libstdc++.cpp")))
	build := kiln("build-llama", "--source", source, "--programs", "llama-cli", "--single-library", "all")
	tree, _ := build.withArgs(forWindows...).build(t)
	cacheEnv, _ := newCache(t, "with-a-longer-name-")
	log := kiln("reproduce", filepath.Join(tree, manifest.Path), "--source", source).with(cacheEnv).run(t)
	assert.Contains(t, log, "identical")
}

func TestMuslProgramsOnRealGGMLRunInAnEmptyRoot(t *testing.T) {
	tree, _ := kiln("build-ggml", "--source", realGGML(t, "1.1.1"), "--libc", "MUSL", unoptimized,
		"--programs", "test-quantize-fns,simple-ctx").build(t)
	checkTree(t, tree)
	m := readManifest(t, tree)
	assert.Equal(t, &manifest.Minimum{Musl: "1.2.5"}, m.Minimum)
	assert.False(t, m.Request.OpenMP)
	assert.Contains(t, runInEmptyRoot(t, filepath.Join(tree, "bin", "test-quantize-fns")), "Testing q4_0")
	assert.Contains(t, runInEmptyRoot(t, filepath.Join(tree, "bin", "simple-ctx")), simpleCtxProduct)
	muslConsumer(tree).expect(t, "1 4 9", filepath.Join(repo, "examples", "bindings", "cmake", "main.c"), "ggml")
	assert.Contains(t, kiln("verify", tree, "--run").run(t), "musl 1.2.5")
}

func TestWindowsHasEveryCPULevel(t *testing.T) {
	for _, level := range platform.WindowsAMD64.CPULevels {
		tree, _ := kiln("build-ggml", "--source", smallGGML(), "--cpu", level.Name).withArgs(forWindows...).build(t)
		found, err := binary.Read(t.Context(), tree, "lib/libggml-cpu.a", true)
		require.NoError(t, err)
		assert.Equal(t, level.Signature != "", slices.Contains(found[0].Extensions, level.Signature), level.Name)
	}
}

func TestShardsCoverBothHalves(t *testing.T) {
	needsToolchain(t)
	source := smallLlama(t)
	// No earlier run has these objects in the shared cache.
	unique := "--cmake-args=-DCMAKE_C_FLAGS=-DRUN=" + filepath.Base(filepath.Dir(t.TempDir()))
	build := kiln("build-llama", "--source", source, "--platform", "darwin/universal", unique)
	for _, shard := range []string{"1/2", "2/2"} {
		build.withArgs("--shard", shard).build(t)
	}
	_, log := build.build(t)
	assertAllHits(t, log)
	assert.Contains(t, log, "llama-arm64: ")
}
