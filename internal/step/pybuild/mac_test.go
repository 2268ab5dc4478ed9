package pybuild

import (
	"cmp"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/images"
	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/sys/cache"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
	"dagger/kiln/internal/target/toolchain"
)

// No Mac is at hand, so CMake 4 runs its code for Darwin here, with an xcrun that names an SDK outside Xcode.app.
func TestOnAMacWithOnlyTheCommandLineToolsCMakeFindsAccelerate(t *testing.T) {
	if testing.Short() {
		t.Skip("it installs CMake")
	}
	home, err := os.UserCacheDir()
	require.NoError(t, err)
	shared := cache.Dir(filepath.Join(cmp.Or(os.Getenv("KILN_DEV_DIR"), filepath.Join(home, "kiln-dev")), "cache"))
	tools, err := toolchain.Find(shared, images.BuildTools.Name)
	require.NoError(t, err)
	require.NoError(t, toolchain.Install(t.Context(), tools, shared, proc.NewLog(io.Discard, "")))

	b := builder{Build: Build{Toolchain: toolchain.Spec{Name: toolchain.System}}}
	b.Settings.PlatformName = "darwin/arm64"
	b.Settings.Wheels.Pythons = []string{"3.12"}
	b.installed, err = b.Toolchain.Find(shared, b.extraLockNames()...)
	require.NoError(t, err)

	const headers = "sdk/System/Library/Frameworks/Accelerate.framework/Versions/Current/" +
		"Frameworks/vecLib.framework/Versions/Current/Headers"
	dir := testkit.Write(t, t.TempDir(), map[string]string{
		headers + "/vecLib.h": "",
		"seed.cmake":          cmake.Seed(b.toolchainOptions()),
		"FindvecLib.cmake":    testkit.Read(t, "../../../testdata/pytorch/base/cmake/FindvecLib.cmake"),
		"CMakeLists.txt":      "cmake_minimum_required(VERSION 4.0)\nproject(Torch NONE)\ninclude(FindvecLib.cmake)\n",
	})
	xcrun := strings.NewReader("#!/bin/sh\necho \"$SDK\"\n")
	require.NoError(t, files.Create(filepath.Join(dir, "xcrun"), xcrun, 0o755))
	bin := filepath.Join(tools[0].Prefix, "bin")
	configure := exec.Command(filepath.Join(bin, "cmake"), "-GNinja", "-S", dir, "-B", filepath.Join(dir, "build"),
		"-DCMAKE_SYSTEM_NAME=Darwin", "-DCMAKE_SYSTEM_VERSION=24.0.0", "--toolchain", filepath.Join(dir, "seed.cmake"))
	configure.Env = []string{"PATH=" + dir + ":" + bin + ":/usr/bin:/bin", "SDK=" + filepath.Join(dir, "sdk")}
	out, err := configure.CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.Contains(t, testkit.Read(t, dir, "build", "CMakeCache.txt"), filepath.Join(dir, headers))
}
