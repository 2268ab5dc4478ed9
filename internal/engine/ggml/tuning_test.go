package ggml

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/spec"
)

func TestTuningIsRefusedUnlessTheBackendReadsIt(t *testing.T) {
	const root = `option(GGML_CUDA_FORCE_MMQ "") option(GGML_CUDA_FORCE_CUBLAS "") set(GGML_CUDA_FA_QUANTS "")
		set(GGML_CUDA_PEER_MAX_BATCH_SIZE 128)`
	source := os.DirFS(testkit.Write(t, t.TempDir(), map[string]string{
		"cmake/common.cmake":           "set(FA_TYPES q8_0 f16)\nset(pairs ${GGML_CUDA_FA_QUANTS})",
		"src/ggml-cuda/CMakeLists.txt": "GGML_CUDA_FORCE_MMQ GGML_CUDA_FORCE_CUBLAS GGML_CUDA_PEER_MAX_BATCH_SIZE",
		"src/ggml-hip/CMakeLists.txt":  "GGML_CUDA_FORCE_MMQ",
		"src/ggml-cuda/mmq.cu":         "#if defined(GGML_CUDA_FORCE_MMQ) || defined(GGML_CUDA_FORCE_CUBLAS)",
	}))
	for _, c := range []struct{ backend, option, refusal string }{
		{"cuda", "force-cublas", ""},
		{"rocm", "force-mmq", ""},
		{"rocm", "fa-quants=f16-q8_0+q8_0-q8_0", ""},
		{"cuda", "fa-quants=all", ""},
		{"rocm", "force-cublas", "its ROCm backend ignores it: drop force-cublas"},
		{"cuda", "peer-max-batch-size=9", "its CUDA backend ignores it: drop peer-max-batch-size=9"},
		{"cuda", "fa-all-quants", "has no option GGML_CUDA_FA_ALL_QUANTS: give fa-quants=all"},
		{"cuda", "fa-quants=f16-f16+q8_0-q4_k", "type q4_k: in fa-quants of --cuda-options, choose from q8_0, f16"},
	} {
		var settings spec.Settings
		settings.Backends, settings.CUDAOptions = []string{c.backend}, []string{c.option}
		err := inspectTuning(source, root, settings)
		if c.refusal == "" {
			assert.NoError(t, err, c.option)
		} else {
			assert.ErrorContains(t, err, c.refusal)
		}
	}
}
