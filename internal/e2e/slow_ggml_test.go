//go:build slow

package e2e

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// simpleCtxProduct is the first row of the matrix product that ggml's example prints.
const simpleCtxProduct = "[ 60.00 55.00 50.00 110.00"

// disassemble builds real ggml for a CPU level, and returns the disassembly of all its libraries.
func disassemble(t *testing.T, level string, flags ...string) string {
	t.Helper()
	tree, _ := kiln("build-ggml", "--source", realGGML(t, "1.1.1"), "--cpu", level).withArgs(flags...).build(t)
	archives, err := filepath.Glob(filepath.Join(tree, "lib", "*.a"))
	require.NoError(t, err)
	return cmd(append([]string{"objdump", "--disassemble", "--no-show-raw-insn"}, archives...)...).run(t)
}

func TestCPULevelsUseTheirInstructionsAndNoOthers(t *testing.T) {
	t.Parallel()
	baseline := disassemble(t, "baseline")
	assert.Positive(t, countMatches(`%xmm`, baseline))
	// Every AVX, FMA and F16C instruction starts with a v. The other instructions belong to BMI2 and SSE4.
	const extensions = `:\t(v[a-z]|pdep|pext[ \t]|shlx|shrx|sarx|mulx|bzhi|pmulld|pblend|roundp|popcnt)`
	assert.Zero(t, countMatches(extensions, baseline))

	avx2 := disassemble(t, "avx2")
	assert.Positive(t, countMatches(`\tvfmadd.*%ymm`, avx2))
	assert.Zero(t, countMatches(`%zmm`, avx2))
	matrixKernel := regexp.MustCompile(`(?s)tinyBLAS[^\n]*gemm_bloc[^\n]*>:\n.*?\n\n`)
	kernels := strings.Join(matrixKernel.FindAllString(avx2, -1), "")
	assert.Contains(t, kernels, "vfmadd")
	assert.Zero(t, countMatches(`rep stos`, kernels))

	avx512 := disassemble(t, "avx512", unoptimized)
	assert.Positive(t, countMatches(`%zmm`, avx512))
	assert.Zero(t, countMatches(`%tmm|\tvpdpbusd`, avx512))
}

func TestGGMLBuildsItsOwnTestsAndExamples(t *testing.T) {
	t.Parallel()
	// test-pool is written in C. By default ggml compiles C tests for the builder's CPU, which the audit would reject.
	tree, _ := kiln("build-ggml", "--source", realGGML(t, "1.1.1"), "--cpu", "baseline",
		"--programs", "test-quantize-fns,test-pool,simple-ctx").build(t)
	checkTree(t, tree)
	assert.Equal(t, []string{"ggml", "ggml-base", "ggml-cpu"}, consumer{tree: tree}.libraries(t))
	assert.Contains(t, runIsolated(t, tree, "test-quantize-fns"), "Testing q4_0")
	assert.Contains(t, runIsolated(t, tree, "simple-ctx"), simpleCtxProduct)
	runIsolated(t, tree, "test-pool")
}

func TestOneProgramLinksAllThreeEnginesOnRealGGML(t *testing.T) {
	checkStackConsumer(t, []stackCase{
		{"static 128", realGGML(t, "0.17.0"), "650", 128, []string{unoptimized}},
		{"shared 160", realGGML(t, "1.1.1"), "883", 160, []string{"--shared", unoptimized}},
	})
}

func TestBackendTestPassesFromGGMLAndFromLlama(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{
		{"build-ggml", "--source", realGGML(t, "1.1.1")},
		{"build-llama", "--source", roughLlama(t)},
	} {
		tree, _ := kiln(append(args, "--programs", "test-backend-ops", "--shared", unoptimized)...).build(t)
		out := cmd(filepath.Join(tree, "bin", "test-backend-ops"), "-b", "CPU", "-o", "SQR").run(t)
		assert.Regexp(t, `[1-9]\d* tests passed`, out)
	}
}

func TestTwoColdStaticBuildsOfRealGGMLAreIdentical(t *testing.T) {
	checkTwoColdBuildsOfRealGGML(t, "--shared=false")
}
