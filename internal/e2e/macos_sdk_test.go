package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/sys/files"
)

func toolchainVariable(t *testing.T, name string, flags ...string) string {
	t.Helper()
	toolchain := append([]string{"toolchain"}, flags...)
	kiln(toolchain...).run(t)
	return strings.TrimSpace(kiln(append(toolchain, "--", "printenv", name)...).run(t))
}

// fakeSDK returns a directory with the layout of a macOS SDK. The C and C++ libraries come from the toolchain, and the
// frameworks are fixtures. As in SDK 27, the stubs list arm64e and arm64e.x1, and not arm64.
func fakeSDK(t *testing.T) string {
	t.Helper()
	libc := toolchainVariable(t, "MACOS_LIBC", "--platform", "darwin/arm64")
	libcxx := toolchainVariable(t, "MACOS_LIBCXX", "--platform", "darwin/arm64")
	sdk := testkit.Write(t, filepath.Join(t.TempDir(), "Mac OSX.sdk"), map[string]string{
		"SDKSettings.json":   `{"Version": "15.5", "MaximumDeploymentTarget": "15.5.99"}`,
		"usr/lib/libc++.tbd": testkit.Read(t, libcxx, "stubs", "libc++.tbd"),
	})
	for _, dirs := range [][2]string{
		{".", filepath.Join(libc, "sysroot")},
		{"usr/include/c++", filepath.Join(libcxx, "include", "c++")},
		{"System/Library/Frameworks", testdata("frameworks")},
	} {
		require.NoError(t, os.CopyFS(filepath.Join(sdk, dirs[0]), os.DirFS(dirs[1])))
	}
	replaceInStubs(t, sdk, "arm64-macos", "arm64e-macos, arm64e.x1-macos")
	return sdk
}

func replaceInStubs(t *testing.T, sdk, from, to string) {
	t.Helper()
	for _, name := range testkit.List(t, sdk) {
		info, err := os.Lstat(filepath.Join(sdk, name))
		require.NoError(t, err)
		if info.Mode().IsRegular() && filepath.Ext(name) == ".tbd" {
			stub := strings.ReplaceAll(testkit.Read(t, sdk, name), from, to)
			require.NoError(t, files.Replace(filepath.Join(sdk, name), []byte(stub)))
		}
	}
}

func TestHeavyMacOSLinksWithSDK27(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	sdk := fakeSDK(t)
	stub := testkit.Read(t, sdk, "usr/lib/libSystem.tbd")
	source := overlay(t, "ggml-small")
	// This directory has no stub, so the mirror only links to it.
	appendTo(t, source, "CMakeLists.txt", `find_path(METAL_HEADERS Metal.h REQUIRED NO_DEFAULT_PATH
		PATHS "${CMAKE_OSX_SYSROOT}/System/Library/Frameworks/Metal.framework/Headers")`)
	build := kiln("build-ggml", "--source", source, "--platform", "darwin/arm64", "--macos-sdk", sdk)
	single := build.withArgs("--single-library", "all")
	tree, _ := single.build(t)
	take := takeAsBuilt(t, single, tree)
	testkit.Write(t, sdk, map[string]string{"usr/include/new.h": ""})
	assert.Contains(t, take.fail(t), "was built with other files in macos-sdk")
	require.NoError(t, os.Remove(filepath.Join(sdk, "usr/include/new.h")))
	checkTree(t, tree, sdk, "kiln-sdk", "ONLY_IN_THE_SDK")
	const metal = "/System/Library/Frameworks/Metal.framework/Versions/A/Metal"
	assert.Contains(t, readMachO(t, filepath.Join(tree, "lib", "liball.dylib")).needs, metal)

	c := macConsumer(tree, "--macos-sdk", sdk)
	mirror := toolchainVariable(t, "SDKROOT", "--platform", "darwin/arm64", "--macos-sdk", sdk)
	defer os.RemoveAll(mirror)
	dir := testkit.Write(t, t.TempDir(), map[string]string{"a.c": "int main(void) {}"})
	c.command("macos-cc", "a.c", "-lm", "-framework", "Metal").in(dir).run(t)
	assert.Contains(t, readMachO(t, filepath.Join(dir, "a.out")).needs, metal)
	assert.Equal(t, stub, testkit.Read(t, sdk, "usr/lib/libSystem.tbd"), "kiln only reads the SDK")

	// The mirror of an older SDK has nothing but links.
	replaceInStubs(t, sdk, "arm64e.x1-macos", "arm64-macos")
	other, _ := build.build(t)
	assert.Contains(t, kiln("diff", tree, other).run(t), "~ macos-sdk hash: ")
	appendTo(t, sdk, "usr/include/stdlib.h", `static const char edited[] __attribute__((used));`)
	assert.Contains(t, kiln("reproduce", other, "--source", source, "--macos-sdk", sdk).fail(t),
		"your --macos-sdk has the hash")
}
