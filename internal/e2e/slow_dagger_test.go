//go:build slow

package e2e

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dagger/kiln/internal/e2e/testkit"
)

func TestDaggerBuildsACUDAServerOnRealGGMLAndPatchesAKernel(t *testing.T) {
	daggerCall(t, repo)
	source := roughLlama(t)
	build := daggerCall(t, repo,
		"build-llama", "--source", source, "--cuda", "--gpu-archs", "86", "--programs", "llama-server")
	// Only Ampere and later architectures compile this line.
	const old, patched = "m16n8k32.row.col.s32", "m16n8k32.row.col.satfinite.s32"
	patch := patchFor(t, source, "ggml/src/ggml-cuda/mma.cuh", old, patched)
	toolkit := cudaToolkit(t, "12")
	for _, isPatched := range []bool{false, true} {
		if isPatched {
			build = build.withArgs("--patch", testkit.Write(t, t.TempDir(), map[string]string{"mma.patch": patch}))
		}
		start := time.Now()
		tree, log := build.build(t)
		t.Logf("patched %t: %v, %q", isPatched, time.Since(start), cacheLines.FindAllString(log, -1))
		checkTree(t, tree)
		kernels := filepath.Join(tree, "lib", "libggml-cuda.a")
		assert.Equal(t, []string{"sm_86.cubin", "sm_86.ptx"}, gpuCode(t, toolkit, kernels))
		ptx := cmd(filepath.Join(toolkit, "bin", "cuobjdump"), "--dump-ptx", kernels).run(t)
		assert.Equal(t, isPatched, strings.Contains(ptx, patched), "the patched instruction")
		assert.Equal(t, !isPatched, strings.Contains(ptx, old), "the old instruction")

		c := consumer{tree: tree, cuda: toolkit}
		c.expect(t, "square 9, 2 back ends", testdata("consumers", "llama.c"), "llama")
		libraries := "LD_LIBRARY_PATH=" + cudaLibraries(toolkit) + ":" + stubDriver(t, toolkit)
		address := cmd(filepath.Join(tree, "bin", "llama-server")).with(libraries).serve(t)
		answer := post(t, address+"/completion", `{"prompt": "a b c"}`)
		assert.JSONEq(t, `{"words": 3, "square": 9, "backends": 2}`, answer)
	}
}

var cacheLines = regexp.MustCompile(`(ccache|kernels) +\w+: .*`)
