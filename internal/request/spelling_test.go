package request

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestValuesAreTakenAsUsersTypeThem(t *testing.T) {
	assert.Equal(t,
		valid(t, Options{CUDA: true, GPUArchs: []string{"86"}, CPU: "avx512"}),
		valid(t, Options{Backends: []string{"CUDA"}, CUDAVersion: "12.9", GPUArchs: []string{"8.6+PTX"}, CPU: "AVX-512"}))
}

func TestAPlatformsVariantGivesItsLevelOrIsRefused(t *testing.T) {
	for variant, level := range map[string]string{"v1": "baseline", "v3": "avx2", "v4": "avx512"} {
		assert.Equal(t, level, valid(t, Options{Platform: "linux/amd64/" + variant}).CPU)
	}
	for cpu, want := range map[string]string{"": "add --cpu baseline", "avx2": "needs more than a CPU of linux/amd64/v2"} {
		_, problems := Validate(Options{Command: "build-ggml", Platform: "linux/amd64/v2", CPU: cpu})
		require.ErrorContains(t, problems.Err(), want)
	}
}
