//go:build slow

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAMXLevelHasTileInstructions(t *testing.T) {
	assert.Positive(t, countMatches(`%tmm`, disassemble(t, "amx")))
}

func TestNativeLevelRunsHere(t *testing.T) {
	source := realGGML(t, "1.1.1")
	tree, _ := kiln("build-ggml", "--source", source, "--cpu", "native").build(t)
	consumer{tree: tree}.expect(t, "Testing q4_0", filepath.Join(source, "tests", "test-quantize-fns.cpp"), "ggml")
}

func TestLlamaWithCUDAOnRealGGML(t *testing.T) {
	build := kiln("build-llama", "--source", llamaOnRealGGML(t), "--cuda", "--gpu-archs", "86", "--server")
	first, _ := build.build(t)
	tree, log := build.build(t)
	assert.NotRegexp(t, `CUDA 0/`, log)
	assert.Equal(t, readManifest(t, first), readManifest(t, tree))
	checkTree(t, tree)

	c := consumer{tree: tree, cuda: cudaToolkit(t, "12")}
	library := filepath.Join(tree, "lib", "libggml-cuda.a")
	assert.Equal(t, []string{"sm_86.cubin", "sm_86.ptx"}, gpuCode(t, c.cuda, library))
	assert.Contains(t, cmd("nm", "--undefined-only", library).run(t), "cudaGraphLaunch", "CUDA graphs are on")
	c.checkComplete(t)
	const want = "work 20, area 9, answer 42, https 0, 2 back ends"
	c.expect(t, want, testdata("consumers", "llama-all.cpp"), c.libraries(t)...)
}
