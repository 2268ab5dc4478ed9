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
