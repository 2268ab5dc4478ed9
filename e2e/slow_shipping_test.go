//go:build slow

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBindingRunsOnRealGGML(t *testing.T) {
	b := newBinding(t, realGGML(t, "1.1.1"))
	b.kiln("build", "linux", "-o", "out").run(t)
	b.checkWheel(t)
}

func TestSuffixedPluginsLoadBesideAnotherTreesPlugins(t *testing.T) {
	tree, _ := kiln("build-ggml", "--source", realGGML(t, "1.1.1"), "--cpu", "all", "--backends", "rpc",
		"--lib-suffix", "acme", unoptimized).build(t)
	lib := filepath.Join(tree, "lib")
	cmd("cp", "libggml-cpu-haswell-acme.so", "libggml-cpu-a-other.so").in(lib).run(t)
	c := consumer{tree: tree, emulator: []string{"env", "LD_DEBUG=files"}}
	out := c.run(t, c.viaCMake(t, testdata("consumers", "devices.cpp"), "ggml"))
	assert.Contains(t, out, "CPU computes 256")
	assert.Contains(t, out, "loaded RPC backend from "+filepath.Join(lib, "libggml-rpc-acme.so"))
	assert.NotContains(t, out, "-other.so")
}
