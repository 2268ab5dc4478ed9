//go:build slow

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

func rocmRoot(t testing.TB) string {
	t.Helper()
	root := filepath.Join(devDir, "rocm-root")
	require.DirExists(t, root, "`make test-all` installs it")
	return root
}

// onROCm runs a command in a root file system that has Debian's ROCm. The tests' directories keep their paths.
func onROCm(t testing.TB, c command) command {
	t.Helper()
	root := rocmRoot(t)
	// Install the build tools first, because the ROCm root file system has no micromamba.
	kiln("install", "build-tools").run(t)
	args := []string{"bwrap", "--tmpfs", "/", "--proc", "/proc", "--dev", "/dev", "--setenv", "PATH", "/usr/bin:/bin"}
	for _, dir := range []string{"usr", "etc", "bin", "lib", "lib64"} {
		args = append(args, "--ro-bind", filepath.Join(root, dir), "/"+dir)
	}
	args = append(args, "--bind", os.TempDir(), os.TempDir(), "--bind", devDir, devDir, "--ro-bind", repo, repo)
	return c.under(args...)
}

func rocmConsumer(t testing.TB, tree string) consumer {
	t.Helper()
	return consumer{tree: tree, wrapper: onROCm(t, cmd())}
}

// amdArchs lists the architectures for which a file contains code objects.
func amdArchs(t testing.TB, path ...string) []string {
	t.Helper()
	var archs []string
	codeObject := regexp.MustCompile(`hipv4-amdgcn-amd-amdhsa--(gfx[0-9a-f]+)`)
	for _, match := range codeObject.FindAllStringSubmatch(testkit.Read(t, path...), -1) {
		archs = append(archs, match[1])
	}
	slices.Sort(archs)
	return slices.Compact(archs)
}

func TestROCmBuildsRealGGML(t *testing.T) {
	build := onROCm(t, kiln("build-llama", "--source", llamaOnRealGGML(t), "--rocm", "--gpu-archs", "gfx1100",
		"--programs", "llama-cli"))
	tree, _ := build.build(t)
	_, log := build.build(t)
	assert.Regexp(t, `HIP 1\d\d/1\d\d`, log)
	checkTree(t, tree)
	assert.Equal(t, []string{"gfx1100"}, amdArchs(t, tree, "lib", "libggml-hip.a"))
	c := rocmConsumer(t, tree)
	c.checkComplete(t)
	c.expect(t, "back end ROCm", testdata("consumers", "devices.cpp"), "ggml")
	assert.Contains(t, c.run(t, filepath.Join(tree, "bin", "llama-cli")), "20, 2 back ends")
}

func TestROCmStackHasExactlyTheRequestedArchitectures(t *testing.T) {
	for file, flags := range map[string][]string{
		"libggml-hip.a":  {"--toolchain", "system"},
		"libggml-hip.so": {"--shared"},
	} {
		t.Run(file, func(t *testing.T) {
			build := kiln(stackFlags(t, smallGGML(), "883")...).withArgs(flags...).withArgs("--from-env")
			tree, _ := onROCm(t, build).with("GGML_HIP=1", "CMAKE_HIP_ARCHITECTURES=gfx942;gfx90a:xnack-").build(t)
			checkTree(t, tree)
			assert.Equal(t, []string{"gfx90a", "gfx942"}, amdArchs(t, tree, "lib", file))
			assert.Regexp(t, `^\d+\.\d+`, readManifest(t, tree).Toolchain.Tools["hip"])
			c := rocmConsumer(t, tree)
			c.checkComplete(t)
			c.expect(t, "hip sees names of 160 bytes", testdata("consumers", "stack.cpp"), stackLibraries...)
		})
	}
}

func TestROCmRefusesAnUnknownArchitectureBeforeCompiling(t *testing.T) {
	for _, args := range [][]string{
		{"build-ggml", "--rocm", "--source", smallGGML()},
		{"build-rocshmem", "--source", testdata("rocshmem")},
	} {
		log := onROCm(t, kiln(append(args, "--gpu-archs", "gfx942,gfx999", "-o", t.TempDir())...)).fail(t)
		assert.Regexp(t, `does not know architecture gfx999: choose from .*gfx942`, log)
		assert.NotContains(t, log, "compiler identification")
	}
}
