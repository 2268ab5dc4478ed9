package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"dagger/kiln/images"
	"dagger/kiln/internal/launcher"
)

// tileKernels instantiates those of ggml's kernels for which plain nvcc gives several different outputs.
const tileKernels = `#include "ggml-cuda/fattn-tile.cuh"
#define TILE(a, b) (void *) flash_attn_tile<40, 40, a, b, false, GGML_TYPE_F16, GGML_TYPE_F16>
void * kernels[] = {TILE(2, 8), TILE(8, 4), TILE(4, 2), TILE(16, 1), TILE(8, 1)};
`

// A whole build of ggml takes too long to repeat, so the test runs the launcher on one file, with env for ccache.
func TestHeavyNVCCGivesTheSameBytesForRealGGMLsKernels(t *testing.T) {
	for _, image := range images.CUDA {
		t.Run(image.Name, func(t *testing.T) {
			t.Parallel()
			bin, ggml := filepath.Join(cudaToolkit(t, image.CUDAVersion), "bin"), realGGML(t, "1.1.1")
			dir := t.TempDir()
			require.NoError(t, os.WriteFile(filepath.Join(dir, "tile.cu"), []byte(tileKernels), 0o644))
			config := launcher.Config{Ccache: "env", Roots: []string{dir}, PinnedNVCC: true}
			compile := kiln(launcher.Command, "CUDA", filepath.Join(bin, "nvcc"),
				"-ccbin", filepath.Join(bin, "x86_64-conda-linux-gnu-g++"), "-std=c++17", "-O3", "-DNDEBUG",
				"-use_fast_math", "-extended-lambda", "-arch=compute_90", "-I", filepath.Join(ggml, "include"),
				"-I", filepath.Join(ggml, "src"), "-c", "tile.cu", "-o", "tile.o").with(config.Env()).in(dir)
			compile.run(t)
			require.NoError(t, os.Rename(filepath.Join(dir, "tile.o"), filepath.Join(dir, "first.o")))
			for range 4 {
				compile.run(t)
				cmd("cmp", "first.o", "tile.o").in(dir).run(t)
			}
		})
	}
}
