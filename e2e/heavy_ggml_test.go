package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// simpleCtxProduct is the first row of the matrix product that ggml's example prints.
const simpleCtxProduct = "[ 60.00 55.00 50.00 110.00"

// This test is not parallel, so that later tests find ggml's objects in ccache.
func TestHeavyOlderGGMLPassesItsOwnTestsFromAMovedTree(t *testing.T) { checkRealGGML(t, "0.17.0") }

func TestHeavyCPULevelsUseTheirInstructionsAndNoOthers(t *testing.T) {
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

func TestHeavyGGMLBuildsItsOwnTestsAndExamples(t *testing.T) {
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

func TestHeavyLlamaConsumerLinksEveryLibraryOnRealGGML(t *testing.T) {
	old, current := realGGML(t, "0.17.0"), realGGML(t, "1.1.1")
	checkLlamaConsumer(t, []llamaCase{
		{"2025 static", "2025", old, nil, nil, "0"},
		{"2026 static", "2026", current, []string{"--openssl"}, []string{"llama-common-base", "vendor-hash"}, "1"},
		{"2026 shared", "2026", current, []string{"--shared", unoptimized}, []string{"llama-common-base"}, "0"},
	})
}

func TestHeavyOneProgramLinksAllThreeEnginesOnRealGGML(t *testing.T) {
	checkStackConsumer(t, []stackCase{
		{"static 128", realGGML(t, "0.17.0"), "650", 128, []string{unoptimized}},
		{"shared 160", realGGML(t, "1.1.1"), "883", 160, []string{"--shared", unoptimized}},
	})
}

func TestHeavyTwoColdBuildsOfRealGGMLAreIdentical(t *testing.T) {
	t.Parallel()
	b := newTwoBuilders(t)
	for name, flags := range map[string][]string{"static": nil, "shared": {"--shared"}} {
		t.Run(name, func(t *testing.T) {
			log := b.checkIdentical(t, realGGML(t, "1.1.1"), append([]string{"build-ggml", unoptimized}, flags...)...)
			assert.Regexp(t, `ccache hits: C 0/\d+, C\+\+ 0/`, log)
		})
	}
}
