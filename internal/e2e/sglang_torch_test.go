package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/sys/files"
)

// withLocalTorchIndexes builds a kiln whose default torch indexes are the subdirectories of root, such as cpu.
func withLocalTorchIndexes(t *testing.T, root string) func(args ...string) command {
	t.Helper()
	server := httptest.NewServer(http.FileServer(http.Dir(root)))
	t.Cleanup(server.Close)
	local := filepath.Join(t.TempDir(), "kiln")
	ldflags := "-X dagger/kiln/internal/engine/sglang.torchIndexes=" + server.URL + "/"
	cmd("go", "build", "-ldflags", ldflags, "-o", local, "../../cmd/kiln").run(t)
	return func(args ...string) command {
		c := kiln(args...)
		c.args[0] = local
		return c
	}
}

func TestHeavySGLangUsesPipForATorchThatCondaForgeLacks(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	indexes := t.TempDir()
	kilnHere := withLocalTorchIndexes(t, indexes)
	source := sglangSource(t, "new")
	const kernelDir = "python/sglang/kernels/aot/"
	replaceIn(t, source, kernelDir+"pyproject_cpu.toml", "torch==2.14.1", "torch==2.99.*")
	const operators = "csrc/cpu/torch_extension_cpu.cpp"
	testkit.Write(t, source, map[string]string{
		kernelDir + operators: testkit.Read(t, testdata("sglang", "small-torch", operators)),
	})
	build := kilnHere("build-sglang", "--source", source, "--version", "0.5.21")

	log := kilnHere("build-sglang", "--source", source, "-o", t.TempDir()).fail(t)
	assert.Regexp(t, `(?s)has no torch==2.99.*No matching distribution.*--torch-index-url`, finalError(t, log))

	torch, _ := kiln("build-pytorch", "--source", pytorchSource(t, "scikit-build"), "--version", "2.99.0+cpu").build(t)
	addToIndex(t, filepath.Join(indexes, "cpu"), torch)
	out, log := build.build(t)
	assert.Regexp(t, `conda-forge has no torch==2.99.\* for Python 3.12, so pip takes it from http:\S+/cpu`, log)

	sum, err := files.SHA256(glob(t, torch, "*.whl")[0])
	require.NoError(t, err)
	m := readManifest(t, out)
	assert.Equal(t, []manifest.PipPackage{{Name: "torch", Version: "2.99.0+cpu", SHA256: sum}}, m.Toolchain.Pip)
	assert.False(t, m.Request.Wheels.TorchFromConda)
	assert.Equal(t, &[]cdx.Hash{{Algorithm: cdx.HashAlgoSHA256, Value: sum}}, readSBOM(t, out)["torch"].Hashes)

	unpackWheel(t, out, "sglang_kernel_cpu-0.4.9-cp312-cp312-manylinux_2_2[4-8]_x86_64*.whl")
	v := newVenv(t, installLocked(t, "python3.12"))
	assert.Contains(t, installAll(t, v, out, "--find-links", torch), "torch-2.99.0+cpu")
	checkDataFiles(t, v)
	const call = "import ctypes, sgl_kernel; print(ctypes.CDLL(sgl_kernel.common_ops.__file__).has_numa_and_torch())"
	// The kernel is compiled for Sapphire Rapids, so the test loads the kernel only on a CPU with AVX-512.
	if hasAVX512(t) {
		assert.Equal(t, "1\n", v.run(call).with(oldestRuntime(t)).run(t))
	}

	// `kiln reproduce` uses the recorded index and version, not its own default index or the newest version.
	later := t.TempDir()
	testkit.Wheel(t, later, "torch", "2.99.1", "", nil)
	addToIndex(t, filepath.Join(indexes, "cpu"), later)
	again := filepath.Join(t.TempDir(), "again")
	log = kiln("reproduce", out, "--source", source, "--yes", "-o", again).run(t)
	assert.Contains(t, log, "have pip take packages from")
	assert.Contains(t, log, "\nidentical\n")
	assert.Equal(t, m, readManifest(t, again))
}

func TestHeavySGLangDoesNotFallBackToPipWhenCondaForgeIsDown(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"wheel-gcc", "numa", "python3.12", "wheel-tools", "sglang-runtime", "manylinux"} {
		installLocked(t, name)
	}
	down := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(down.Close)
	settings := testkit.Write(t, t.TempDir(), map[string]string{
		".condarc": "mirrored_channels:\n  conda-forge: [" + down.URL + "/conda-forge]\n",
	})
	// The shared cache has a copy of the channel's index, which would hide the outage. Share only the toolchains.
	cacheEnv, dir := newCache(t)
	require.NoError(t, os.Remove(dir.Packages()))
	require.NoError(t, os.Symlink(sharedCache.Toolchains(), dir.Toolchains()))
	kilnHere := withLocalTorchIndexes(t, t.TempDir())
	build := kilnHere("build-sglang", "--source", sglangSource(t, "old"), "-o", t.TempDir())
	log := build.with(cacheEnv, "CONDARC="+filepath.Join(settings, ".condarc")).fail(t)
	assert.Regexp(t, `(?s)could not ask conda-forge.*can be reached.*--torch-index-url`, finalError(t, log))
	assert.NotContains(t, log, "so pip takes it")
}
