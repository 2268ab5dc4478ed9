package registry_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dagger/kiln/internal/e2e/cmdline"
)

func TestProblemsOfCUDAOptions(t *testing.T) {
	checkProblems(t, "build-llama --cuda --cuda-options", map[string]string{
		"fa-quants":                     `"" in fa-quants is not a type for K and a type for V: give pairs as in`,
		"fa-quants=q8_0":                `"q8_0" in fa-quants is not a type for K and a type for V`,
		"fa-quants=all+f16-f16":         `"all" in fa-quants is not`,
		"fa-quants=q8_0-q8_0,q4_0-q4_0": `"q4_0-q4_0" is not part of fa-quants: join the pairs with +`,
		"'fa-quants=f16-f16;f16-q4_0'":  `"f16-q4_0" is not part of fa-quants`,

		"fa-quants=f16-f16,fa-all-quants":             "fa-all-quants and fa-quants exclude each other",
		"fa-quants=f16-f16,fa-quants=q8_0-q8_0":       "fa-quants is given twice: give it once, and join the pairs",
		"peer-max-batch-size=1,peer-max-batch-size=2": "peer-max-batch-size is given twice: drop one",

		"fa-quants=f16-f16 --cmake-args -DGGML_CUDA_FA_QUANTS=all":    "conflicts with GGML_CUDA_FA_QUANTS in",
		"fa-quants=f16-f16 --cmake-args -DGGML_CUDA_FA_ALL_QUANTS=ON": "conflicts with GGML_CUDA_FA_ALL_QUANTS in",
		"fa-all-quants --cmake-args -DGGML_CUDA_FA=OFF":               "conflicts with GGML_CUDA_FA in",
		"force-mmq --cmake-args -DGGML_CUDA_FORCE_CUBLAS=1":           "conflicts with GGML_CUDA_FORCE_CUBLAS in",
	})
}

func TestAttentionTypesHaveOneSpellingForCUDAAndROCm(t *testing.T) {
	for _, gpu := range []string{"--cuda", "--rocm"} {
		build := cmdline.Valid(t, "build-llama "+gpu+" --cuda-options force-mmq,FA-Quants=Q8_0-Q8_0+f16-Q4_0+q8_0-q8_0")
		assert.Equal(t, []string{"fa-quants=f16-q4_0+q8_0-q8_0", "force-mmq"}, build.CUDAOptions)
	}
}
