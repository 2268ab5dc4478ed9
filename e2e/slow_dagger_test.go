//go:build slow

package e2e

import (
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestDaggerBuildsACUDAServerOnRealGGML(t *testing.T) {
	daggerCall(t, repo)
	build := daggerCall(t, repo,
		"build-llama", "--source", roughLlama(t), "--cuda", "--gpu-archs", "86", "--programs", "llama-server")
	var tree, log string
	for _, call := range []string{"first", "repeated"} {
		start := time.Now()
		tree, log = build.build(t)
		t.Logf("%s call: %v, %q", call, time.Since(start), ccacheLines.FindAllString(log, -1))
	}
	checkTree(t, tree)
	c := consumer{tree: tree, cuda: cudaToolkit(t, "12")}
	code := gpuCode(t, c.cuda, filepath.Join(tree, "lib", "libggml-cuda.a"))
	assert.Equal(t, []string{"sm_86.cubin", "sm_86.ptx"}, code)
	c.expect(t, "square 9, 2 back ends", testdata("consumers", "llama.c"), "llama")

	libraries := "LD_LIBRARY_PATH=" + cudaLibraries(c.cuda) + ":" + stubDriver(t, c.cuda)
	address := cmd(filepath.Join(tree, "bin", "llama-server")).with(libraries).serve(t)
	assert.JSONEq(t, `{"words": 3, "square": 9, "backends": 2}`, post(t, address+"/completion", `{"prompt": "a b c"}`))
}

var ccacheLines = regexp.MustCompile(`ccache +\w+: .*`)
