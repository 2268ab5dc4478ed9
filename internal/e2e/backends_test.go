package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHeavyBLASMultipliesWithTheSystemOpenBLAS(t *testing.T) {
	t.Parallel()
	tree, _ := kiln("build-llama", "--source", llamaOnRealGGML(t), "--programs", "llama-cli", "--from-env").
		with("GGML_BLAS=1", "GGML_BLAS_VENDOR=OpenBLAS").build(t)
	checkTree(t, tree)
	assert.Equal(t, "openblas", readManifest(t, tree).Toolchain.Addons[0].Name)
	c := consumer{tree: tree}
	c.checkComplete(t)
	c.expect(t, "BLAS computes 256", testdata("consumers", "devices.cpp"), "ggml")
	assert.Contains(t, c.run(t, tree+"/bin/llama-cli"), "20, 2 back ends")
}

func TestStableDiffusionThatCannotUsePluginsIsRefused(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	source := sdSource(t, "650", smallGGML())
	appendTo(t, source, "src/stable-diffusion.cpp", "auto backend = ggml_backend_cpu_init();")
	log := kiln("build-stable-diffusion", "--source", source, "--cpu", "all", "-o", t.TempDir()).fail(t)
	assert.Contains(t, log, "calls the CPU backend directly")
	log = kiln("build-ggml", "--source", smallGGML(), "--cpu", "all", "-o", t.TempDir()).fail(t)
	assert.Contains(t, log, "would not find its plugins")
}

func TestMissingSystemDependenciesAreNamed(t *testing.T) {
	t.Parallel()
	empty := t.TempDir()
	log := kiln("build-rocshmem", "--source", smallGGML(), "--rocm-path", empty, "--mpi", empty,
		"-o", t.TempDir()).fail(t)
	assert.Contains(t, log, "this is ggml, not rocSHMEM")
	assert.Contains(t, log, "there is no ROCm in "+empty)
	assert.Contains(t, log, "there is no MPI in "+empty)
	log = kiln("build-ggml", "--source", smallGGML(), "--backends", "sycl", "--cmake-args", "-DMKL_ROOT="+empty,
		"-o", t.TempDir()).fail(t)
	assert.Contains(t, log, "SYCL needs oneMKL, which is not in "+empty)
}
