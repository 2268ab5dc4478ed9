package e2e

import (
	"archive/zip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

// unzipLibtorch checks that both zip files exist and are equal, and returns the unpacked libtorch directory.
func unzipLibtorch(t *testing.T, out, platform, version string) string {
	t.Helper()
	archive := filepath.Join(out, "libtorch-"+platform+"-"+version+".zip")
	require.Equal(t, testkit.Read(t, archive), testkit.Read(t, out, "libtorch-"+platform+"-latest.zip"))
	in, err := zip.OpenReader(archive)
	require.NoError(t, err)
	defer in.Close()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, in))
	assert.DirExists(t, filepath.Join(dir, "libtorch", "bin"))
	assert.Equal(t, version+"\n", testkit.Read(t, dir, "libtorch", "build-version"))
	return filepath.Join(dir, "libtorch")
}

func TestHeavyLibtorchLinksAndIsTheSameFromSourceAndFromAnotherPythonsWheel(t *testing.T) {
	t.Parallel()
	commit := strings.Repeat("c0ffee", 7)[:40]
	flags := []string{"--source", pytorchSource(t, "scikit-build"), "--version", "2.9.0", "--commit", commit,
		// These options make CMake ignore LDFLAGS. The program needs LDFLAGS to link, and the wheel needs LDFLAGS to
		// keep the manylinux_2_28 tag.
		"--cmake-args", "-DCMAKE_EXE_LINKER_FLAGS=-Wl,-O1 -DCMAKE_SHARED_LINKER_FLAGS=-Wl,-O1"}
	fromSource := kiln("build-libtorch", "--python", "3.14t").withArgs(flags...)
	out, _ := fromSource.build(t)
	takeAsBuilt(t, fromSource, out)
	libtorch, build := unzipLibtorch(t, out, "linux-x86_64", "2.9.0"), t.TempDir()
	assert.Equal(t, commit+"\n", testkit.Read(t, libtorch, "build-hash"))
	assert.NoFileExists(t, filepath.Join(libtorch, "lib", "libtorch_python.so"))
	project := testdata("consumers", "libtorch")
	cmd("cmake", "-GNinja", "-S", project, "-B", build, "-DCMAKE_PREFIX_PATH="+libtorch).run(t)
	cmd("cmake", "--build", build).run(t)
	assert.Equal(t, torchOutput, cmd(filepath.Join(build, "consumer")).run(t))
	manager := cmd(filepath.Join(libtorch, "bin", "torch_shm_manager"))
	assert.Contains(t, manager.with(oldestRuntime(t)).run(t), torchOutput)
	checkTorchLicences(t, filepath.Join(libtorch, "share", "licenses"))

	wheels, _ := kiln(append([]string{"build-pytorch"}, flags...)...).build(t)
	checkLinuxWheel(t, wheels, "torch-2.9.0", "3.12")
	again, _ := kiln("build-libtorch", "--wheel", glob(t, wheels, "*.whl")[0]).build(t)
	assert.Equal(t, readManifest(t, out).Files[:2], readManifest(t, again).Files[:2])
}

func TestLibtorchFromAnOldOrABadWheel(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	wheelOf := func(more map[string]string) string {
		more["torch/version.py"] = "__version__ = '1.0'\ngit_version = 'abc123'\n"
		return testkit.Wheel(t, t.TempDir(), "torch", "1.0", "", more)
	}
	old := wheelOf(map[string]string{
		"torch/lib/libtorch.so":                     testkit.Read(t, "/bin/true"),
		"torch/lib/include/ATen/ATen.h":             "",
		"torch/share/cmake/Torch/TorchConfig.cmake": "",
	})
	build := kiln("build-libtorch", "--wheel", old)
	out, _ := build.build(t)
	assert.FileExists(t, filepath.Join(unzipLibtorch(t, out, "linux-x86_64", "1.0"), "include", "ATen", "ATen.h"))
	other := wheelOf(map[string]string{
		"torch/lib/libtorch.so":     testkit.Read(t, "/bin/true"),
		"torch/include/a.h":         "",
		"torch/share/cmake/a.cmake": "",
	})
	assert.Contains(t, kiln("reproduce", out, "--wheel", other).fail(t), "this wheel has the hash")
	take := takeAsBuilt(t, build, out)
	require.NoError(t, os.Rename(other, old))
	assert.Contains(t, take.fail(t), "was built with another wheel")

	escaping := wheelOf(map[string]string{"torch/lib/../../../escaped": ""})
	for want, archive := range map[string]string{
		`"torch/lib/../../../escaped" would be written outside`: escaping,
		"has no libtorch in torch/lib":                          wheelOf(map[string]string{}),
		"is not PyTorch":                                        testkit.Wheel(t, dir, "numpy", "2", "", nil),
		"not a whole zip archive":                               testdata("pytorch", "base", "LICENSE"),
		"there is no such file":                                 dir,
	} {
		assert.Contains(t, kiln("build-libtorch", "--wheel", archive, "-o", out).fail(t), want)
	}
	assert.Len(t, glob(t, out, "*.zip"), 2, "the last output stays")
}
