//go:build slow

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/sys/version"
)

func TestTutorialRunsOnRealGGML(t *testing.T) { followTutorial(t, realGGML(t, "1.1.1")) }

func TestSuffixedPluginsLoadBesideAnotherTreesPlugins(t *testing.T) {
	tree, _ := kiln("build-ggml", "--source", realGGML(t, "1.1.1"), "--cpu", "all", "--backends", "rpc",
		"--lib-suffix", "acme", unoptimized).build(t)
	lib := filepath.Join(tree, "lib")
	cmd("cp", "libggml-cpu-haswell-acme.so", "libggml-cpu-a-other.so").in(lib).run(t)
	cmd("cp", "libggml-cpu-haswell-acme.so", "libggml-cpu-earlier-acme.so").in(lib).run(t)
	cmd("cp", "libggml-rpc-acme.so", "libggml-vulkan-acme.so").in(lib).run(t)
	c := consumer{tree: tree, emulator: []string{"env", "LD_DEBUG=files"}}
	out := c.run(t, c.viaCMake(t, testdata("consumers", "devices.cpp"), "ggml"))
	assert.Contains(t, out, "CPU computes 256")
	assert.Contains(t, out, "loaded RPC backend from "+filepath.Join(lib, "libggml-rpc-acme.so"))
	assert.NotRegexp(t, `-other\.so|earlier|vulkan`, out, "the plugins of another tree, or of an earlier one")
}

func TestReleasedBinaryNeedsNoCloneAndNoGo(t *testing.T) {
	needsToolchain(t)
	dir := t.TempDir()
	release := func(tag string) command {
		return cmd(filepath.Join(repo, ".ci", "scripts", "release-binaries.sh"),
			tag, "acme/kiln", "dist", "linux/amd64").in(dir)
	}
	assert.Contains(t, release("v0.0.1").fail(t), "change version.Number")
	release("v" + version.Number).run(t)
	cmd("sha256sum", "--check", "SHA256SUMS").in(filepath.Join(dir, "dist")).run(t)
	cmd("tar", "-xf", "dist/kiln-linux-amd64.tar.gz").in(dir).run(t)
	released := func(args ...string) command {
		c := kiln(args...).in(dir).with("PATH=/usr/bin:/bin")
		c.args[0] = filepath.Join(dir, "kiln")
		return c
	}
	released("init").run(t)
	assert.Contains(t, testkit.Read(t, dir, ".github", "workflows", "kiln.yml"),
		"acme/kiln/.github/workflows/build.yml@v")
	kiln("build-ggml", "--source", smallGGML()).build(t) // installs the toolchain, since PATH may now lack micromamba
	tree, _ := released("build-ggml", "--source", smallGGML()).build(t)
	checkTree(t, tree)
}
