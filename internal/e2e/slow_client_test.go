//go:build slow

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCondaForgesLlamaBenchRunsAModelOnKilnsGGML(t *testing.T) {
	c := kilnClient(t)
	runs := c.bench(t, c.writeModel(t, "q4_0", "small"), "-p", "32", "-n", "8", "-r", "2", "-t", "1")
	assert.Equal(t, []int{32, 8}, []int{runs[0].Prompt, runs[1].Generated})
	for _, run := range runs {
		assert.Equal(t, "CPU", run.Backends, "conda-forge's own ggml would add BLAS and Vulkan")
		assert.Positive(t, run.TokensPerSecond)
	}
}
