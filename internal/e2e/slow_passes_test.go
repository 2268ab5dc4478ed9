//go:build slow

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"

	"dagger/kiln/internal/e2e/testkit"
)

const hipHost = "!defined(__HIP_DEVICE_COMPILE__)"

func TestEditThatOnePassOfHIPSeesReachesTheOutput(t *testing.T) {
	// With the new driver, -E shows the host's pass alone.
	for _, flags := range []string{"", "--offload-new-driver"} {
		source := overlay(t, "ggml-small")
		build := onROCm(t, kiln("build-ggml", "--source", source, "--rocm", "--gpu-archs", "gfx90a,gfx942",
			"--cmake-args", "-DCMAKE_HIP_FLAGS="+flags))
		checkEveryPass(t, build, filepath.Join(source, "src", "ggml-hip.cu"), gpuMarks, library(t, "libggml-hip.a"),
			"defined(__gfx942__)", hipHost)
		_, log := build.build(t)
		assert.Equal(t, [2]int{0, 2}, kernelCounts(t, log))
	}
}

func TestEditThatOnePassOfROCSHMEMSeesReachesTheOutput(t *testing.T) {
	image, _ := onAMDImage(t)
	source := rocshmemSource(t, "bin")
	build := image.wrap(kiln("build-rocshmem", "--source", source, "--gpu-archs", "gfx942,gfx950"))
	checkEveryPass(t, build, filepath.Join(source, "projects", "rocshmem", "src", "rocshmem_gpu.cpp"), gpuMarks,
		library(t, "librocshmem.a"), "defined(__gfx950__)", hipHost)
}

func TestEditThatOnePassOfSYCLSeesReachesTheOutput(t *testing.T) {
	source := overlay(t, "ggml-small")
	testkit.Write(t, source, map[string]string{"src/ggml-sycl.cpp": "#include <sycl/sycl.hpp>\n"})
	appendTo(t, source, "CMakeLists.txt", `option(GGML_SYCL "ggml: use SYCL" OFF)`)
	appendTo(t, source, "src/CMakeLists.txt", `add_backend(sycl ggml-sycl.cpp)
target_compile_options(ggml-sycl PRIVATE -fsycl)
target_link_options(ggml-sycl PRIVATE -fsycl)`)
	const marks = `const char * host_mark() { return MARK; }
void run(sycl::queue & queue, char * out, int i) { queue.single_task([=] { *out = MARK[i]; }); }`
	build := kiln("build-ggml", "--source", source, "--backends", "sycl",
		"--cmake-args", shellquote.Join("-DMKL_ROOT="+testdata("onemkl")))
	checkEveryPass(t, build, filepath.Join(source, "src", "ggml-sycl.cpp"), marks, library(t, "libggml-sycl.so"),
		"defined(__SYCL_DEVICE_ONLY__)", "!defined(__SYCL_DEVICE_ONLY__)")
}

func TestEditThatOnePassOfSGLangsKernelSeesReachesTheOutput(t *testing.T) {
	module := func(out string) string {
		_, kernel := unpackWheel(t, out, "sglang_kernel-*.whl")
		return testkit.Read(t, glob(t, kernel.Dir, "sgl_kernel/common_ops*.so")[0])
	}
	t.Run("CUDA", func(t *testing.T) {
		cutlass := testkit.Write(t, t.TempDir(), map[string]string{"LICENSE.txt": "CUTLASS's terms"})
		testkit.Commit(t, cutlass)
		source := sglangSource(t, "old")
		build := kiln("build-sglang", "--source", source, "--cuda", "--from-source", "--wheelhouse", fakeCUDATorch(t),
			"--cmake-args", "-DCUTLASS_URL="+cutlass+" -DCMAKE_CUDA_FLAGS=-gencode=arch=compute_80,code=sm_80")
		checkEveryPass(t, build, filepath.Join(source, "sgl-kernel", "csrc", "scale.cu"), gpuMarks, module,
			"__CUDA_ARCH__ == 900", "!defined(__CUDA_ARCH__)")
	})
	t.Run("ROCm", func(t *testing.T) {
		// Install the locks first, because the ROCm root file system has no micromamba.
		installLocked(t, "python3.12")
		installLocked(t, "wheel-tools")
		source := sglangSource(t, "old")
		build := onROCm(t, kiln("build-sglang", "--source", source, "--rocm", "--from-source",
			"--gpu-archs", "gfx90a", "--wheelhouse", fakeTorch(t)))
		checkEveryPass(t, build, filepath.Join(source, "sgl-kernel", "csrc", "scale.cu"), gpuMarks, module,
			"defined(__gfx90a__)", hipHost)
	})
}
