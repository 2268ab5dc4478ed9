package e2e

import (
	"debug/macho"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/manifest"
)

func macToolchain(platform string) command { return kiln("toolchain", "--platform", platform, "--") }

func intelMacConsumer(tree, platform string) consumer {
	c := macConsumer(tree)
	c.wrapper = macToolchain(platform)
	return c
}

// processors lists a binary's slices, as lipo names them.
func processors(t *testing.T, path string) []string {
	t.Helper()
	names := strings.Fields(macToolchain("darwin/universal").withArgs("lipo", "-archs", path).run(t))
	slices.Sort(names)
	return names
}

var bothProcessors = []string{"arm64", "x86_64"}

func TestHeavyIntelMacTreesLink(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{{"--cpu", "baseline"}, {"--shared", "--cpu", "avx512"}} {
		build := kiln("build-llama", "--source", smallLlama(t), "--platform", "macos/x86_64", "--programs", "llama-cli")
		tree, _ := build.withArgs(flags...).build(t)
		checkTree(t, tree)
		c, source := intelMacConsumer(tree, "darwin/amd64"), testdata("consumers", "llama.c")
		cli := filepath.Join(tree, "bin", "llama-cli")
		for _, exe := range []string{cli, c.viaPkgConfig(t, source, "llama"), c.viaCMake(t, source, "llama")} {
			file, err := macho.Open(exe)
			require.NoError(t, err)
			assert.Equal(t, macho.CpuAmd64, file.Cpu)
			require.NoError(t, file.Close())
		}
	}
}

func TestHeavyUniversalStackHasBothHalvesAndIsReproduced(t *testing.T) {
	t.Parallel()
	flags := stackFlags(t, smallGGML(), "883")
	build := kiln(flags...).withArgs("--platform", "darwin/universal", "--cpu", "I8MM", "--single-library", "all")
	tree, log := build.build(t)
	assert.NotContains(t, log, "[tree] warning")
	assert.Contains(t, log, "darwin/universal avx2,i8mm")
	checkTree(t, tree)
	for _, name := range []string{"libggml-cpu.a", "libllama.a", "liball.dylib"} {
		assert.Equal(t, bothProcessors, processors(t, filepath.Join(tree, "lib", name)), name)
	}
	assert.NotContains(t, testkit.Read(t, tree, "lib/cmake/ggml/ggml-config.cmake"), "GGML_AVX2")
	c := intelMacConsumer(tree, "darwin/universal")
	exe := c.viaPkgConfig(t, testdata("consumers", "stack.cpp"), stackLibraries...)
	assert.Equal(t, bothProcessors, processors(t, exe))
	again := kiln("reproduce", filepath.Join(tree, manifest.Path)).withArgs(flags[1:]...).run(t)
	assert.Contains(t, again, "identical")
}

func TestHeavyAuditChecksEachHalf(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	source := overlay(t, "ggml-small")
	appendTo(t, source, "src/ggml.c", `void too_new(void) {
		#ifdef __x86_64__
			__asm__ volatile("vaddps %zmm0, %zmm0, %zmm0");
		#else
			__asm__ volatile(".inst 0x4e80a400");  // smmla
		#endif
		}`)
	log := kiln("build-ggml", "--source", source, "--platform", "darwin/universal", "-o", t.TempDir()).fail(t)
	assert.Contains(t, log, "darwin/amd64: lib/libggml-base.a has AVX-512 instructions")
	assert.Contains(t, log, "darwin/arm64: lib/libggml-base.a has I8MM instructions")
}
