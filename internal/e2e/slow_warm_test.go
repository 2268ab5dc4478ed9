//go:build slow

package e2e

import "testing"

func TestWarmBuildEqualsColdBuildAfterHundredsOfEdits(t *testing.T) {
	t.Run("ggml", func(t *testing.T) {
		t.Parallel()
		checkWarmEqualsCold(t, "build-ggml", overlay(t, "ggml-small"), []string{"src/ggml.c"}, 160)
	})
	t.Run("llama", func(t *testing.T) {
		t.Parallel()
		checkWarmEqualsCold(t, "build-llama", smallLlama(t), probedInLlama, 40)
	})
}

func TestWarmKernelsEqualColdOnesAfterHundredsOfEdits(t *testing.T) {
	for version, rounds := range map[string]int{"12": 110, "13": 99} {
		t.Run("fixture on CUDA "+version, func(t *testing.T) {
			t.Parallel()
			checkKernelEdits(t, version, smallKernels(t), "kernels.cu", "common.cuh", rounds)
		})
	}
	for version, source := range map[string]string{"12": "topk-moe.cu", "13": "mmid.cu"} {
		t.Run(source+" on CUDA "+version, func(t *testing.T) {
			t.Parallel()
			const dir = "src/ggml-cuda/"
			checkKernelEdits(t, version, uniqueGGML(t), dir+source, dir+"common.cuh", len(kernelEdits), ggmlsFlags...)
		})
	}
}
