//go:build slow

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWindowsStackRunsWhenOptimized(t *testing.T) {
	checkWindowsStack(t, "--cmake-args=")
	checkWindowsStack(t, "--cmake-args=", "--shared")
}

func TestWindowsLoadsItsCPUPluginFromBesideGGML(t *testing.T) {
	tree, _ := kiln("build-ggml", "--source", realGGML(t, "1.1.1"), "--cpu", "all", unoptimized).
		withArgs(forWindows...).build(t)
	assert.FileExists(t, filepath.Join(tree, "bin", "ggml-cpu-haswell.dll"))
	windowsConsumer(t, tree).expect(t, "CPU computes 256", testdata("consumers", "devices.cpp"), "ggml")
}

func TestWindowsVulkanNeedsOnlyTheLoader(t *testing.T) {
	tree, _ := kiln("build-ggml", "--source", realGGML(t, "0.17.0"), "--backends", "vulkan", "--shared", unoptimized).
		withArgs(forWindows...).build(t)
	assert.Contains(t, importedDLLs(t, filepath.Join(tree, "bin", "ggml-vulkan.dll")), "vulkan-1.dll")
}

func TestMuslStaticStackRunsOnBothProcessors(t *testing.T) {
	checkRoughPrograms(t, consumer{tree: roughStack(t, "linux/amd64", "--cmake-args=", "--libc", "musl")})
	tree := roughStack(t, "linux/arm64", unoptimized, "--libc", "musl")
	checkRoughPrograms(t, arm64Consumer(tree, dotprodArm))
}

func TestUniversalRoughStackLinksWhenOptimized(t *testing.T) {
	tree := roughStack(t, "darwin/universal", "--cmake-args=")
	c := intelMacConsumer(tree, "darwin/universal")
	exe := c.viaPkgConfig(t, testdata("consumers", "rough-stack.cpp"), roughLibraries...)
	assert.Equal(t, bothProcessors, processors(t, exe))
}

func TestDesktopBuildsOfRealGGMLAreIdentical(t *testing.T) {
	b := newTwoBuilders(t)
	for _, flags := range [][]string{forWindows, {"--libc", "musl"}, {"--platform", "darwin/universal"}} {
		build := []string{"build-ggml", "--shared", "--programs", "simple-ctx", unoptimized}
		b.checkIdentical(t, realGGML(t, "1.1.1"), append(build, flags...)...)
	}
}
