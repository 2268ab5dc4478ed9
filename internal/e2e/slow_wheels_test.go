//go:build slow

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/images"
	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/sys/files"
)

func TestPyTorchForEveryPythonInOneCall(t *testing.T) {
	for _, backend := range []string{"setuptools", "scikit-build"} {
		t.Run(backend, func(t *testing.T) {
			source := pytorchSource(t, backend)
			flags := []string{"build-pytorch", "--source", source, "--python", "all", "--version", "2.9.0"}
			linux, _ := kiln(flags...).build(t)
			macOS, _ := kiln(append(flags, "--platform", "darwin/arm64")...).build(t)
			zips := map[string]bool{}
			for _, python := range images.Pythons {
				checkLinuxWheel(t, linux, "torch-2.9.0", python.Version)
				checkMacOSWheel(t, macOS, "torch-2.9.0", python.Version, "11.0")
				out, _ := kiln("build-libtorch", "--wheel", glob(t, macOS, "*-"+python.ABI()+"-macosx*")[0]).build(t)
				zips[readManifest(t, out).Files[0].SHA256] = true
			}
			assert.Len(t, zips, 1, "libtorch is the same from every Python")
		})
	}
}

func TestPyTorchWithAnSDKOrTheSystemToolchain(t *testing.T) {
	flags := []string{"build-pytorch", "--source", pytorchSource(t, "scikit-build")}
	const vecLib = "Accelerate.framework/Versions/Current/Frameworks/vecLib.framework/Versions/Current/Headers/vecLib.h"
	sdk := testkit.Write(t, fakeSDK(t), map[string]string{"System/Library/Frameworks/" + vecLib: ""})
	out, log := kiln(append(flags, "--platform", "darwin/arm64", "--macos-sdk", sdk)...).build(t)
	assert.NotContains(t, log, "no Accelerate")
	checkMacOSWheel(t, out, "torch-2.9.0a0", "3.12", "11.0")

	// The distribution's CMake can be too old for PyTorch.
	system := kiln(append(flags, "--toolchain", "system", "--cmake-args", "-DUSE_MKLDNN=OFF")...).
		with("PATH=" + installLocked(t, "build-tools") + "/bin:" + os.Getenv("PATH"))
	describe := func(out string) string {
		v := newVenv(t, installLocked(t, "python3.12"))
		v.install(glob(t, out, "*.whl")...).run(t)
		return v.run("import torch; print(torch.describe())").run(t)
	}
	out, log = system.build(t)
	assert.Regexp(t, `dot 25 on pthreads, .* on: USE_DISTRIBUTED USE_PYTORCH_QNNPACK USE_OPENMP`, describe(out))
	assert.Regexp(t, `warning: \S+/libopenblas\S+ does not use OpenMP`, log)
	_, w := unpackWheel(t, out, "*.whl")
	require.NoError(t, w.CheckLicences())
	assert.Contains(t, testkit.Read(t, w.Licences("libgomp"), "copyright"), "GCC RUNTIME LIBRARY EXCEPTION")
	assert.FileExists(t, filepath.Join(w.Licences("libgomp"), "GPL-3"))

	// Like an environment module on a cluster, this variable names an OpenBLAS that is unknown to the loader and dpkg.
	out, log = system.with("CMAKE_PREFIX_PATH=" + installLocked(t, images.WheelBLAS.Name)).build(t)
	assert.Contains(t, describe(out), "dot 25 on OpenMP")
	assert.Regexp(t, `warning +wheels\s+\S+ has no licence for torch.libs/libopenblas`, log)

	log = kiln(append(flags, "--cmake-args", "-DCMAKE_DISABLE_FIND_PACKAGE_OpenMP=ON", "-o", out)...).fail(t)
	assert.Contains(t, log, "OpenMP was dropped")
}

func TestSGLangInTheNewLayout(t *testing.T) {
	flags := []string{"build-sglang", "--source", sglangSource(t, "new"), "--python", "3.13"}
	out, _ := kiln(flags...).build(t)
	checkSGLang(t, out, "3.13", "0.0.0.dev0")
	again, log := kiln(flags...).build(t)
	assert.Contains(t, log, "ccache hits: C++ 2/2")
	assert.Equal(t, readManifest(t, out).Files, readManifest(t, again).Files)

	log = kiln(flags...).withArgs("--cxxflags", "-U__AMX_BF16__", "-o", out).fail(t)
	assert.Contains(t, log, "the kernel has no AMX instruction")
}

// fakeTorch returns a wheelhouse whose torch has only a CMake package. A real torch for a GPU is several gigabytes.
func fakeTorch(t *testing.T) string {
	return fakeTorchWith(t, map[string]string{torchConfig: ""})
}

const torchConfig = "torch/share/cmake/Torch/TorchConfig.cmake"

func fakeTorchWith(t *testing.T, contents map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	contents["torch/__init__.py"] = "from torch import utils"
	contents["torch/utils.py"] = "import os; cmake_prefix_path = os.path.dirname(__file__) + '/share/cmake'"
	testkit.Wheel(t, dir, "torch", "2.14.0+gpu", "", contents)
	return dir
}

// fakeCUDATorch finds the CUDA toolkit with the CMake files of a real torch, taken from a CPU build.
// conda-forge patches FindCUDA out of cuda.cmake, so the fake calls FindCUDA and runs a probe, as torch's wheel does.
func fakeCUDATorch(t *testing.T) string {
	t.Helper()
	prefix := filepath.Join(t.TempDir(), "libtorch")
	cmd("micromamba", "create", "--yes", "--prefix", prefix, "--override-channels", "--channel", images.Channel,
		"--no-deps", "libtorch=2.10.0=cpu*").
		with("CONDA_PKGS_DIRS="+sharedCache.Packages(), "MAMBA_REGISTER_ENVS=false").run(t)
	contents := map[string]string{torchConfig: `set(CAFFE2_USE_CUDA ON)
list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR}/../Caffe2 ${CMAKE_CURRENT_LIST_DIR}/../Caffe2/Modules_CUDA_fix)
set(CUDA_USE_STATIC_CUDA_RUNTIME OFF CACHE INTERNAL "")
find_package(CUDA REQUIRED)
try_run(status compiled SOURCE_FROM_CONTENT probe.cc "#include <cuda.h>\nint main() {}" RUN_OUTPUT_VARIABLE said
  CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${CUDA_INCLUDE_DIRS}" LINK_LIBRARIES -Wl,--no-as-needed ${CUDA_LIBRARIES})
if(NOT status EQUAL 0)
  message(FATAL_ERROR "torch could not run its probe: ${said}")
endif()
include(${CMAKE_CURRENT_LIST_DIR}/../Caffe2/public/utils.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/../Caffe2/public/cuda.cmake)
if(NOT CAFFE2_USE_CUDA)
  message(FATAL_ERROR "torch did not find CUDA")
endif()
set(TORCH_LIBRARIES torch::cudart)
`}
	caffe2 := filepath.Join(prefix, "share", "cmake", "Caffe2")
	for _, name := range testkit.List(t, caffe2) {
		contents["torch/share/cmake/Caffe2/"+name] = testkit.Read(t, caffe2, name)
	}
	return fakeTorchWith(t, contents)
}

func TestSGLangKernelForCUDAFromSource(t *testing.T) {
	cutlass := testkit.Write(t, t.TempDir(), map[string]string{"LICENSE.txt": "CUTLASS's terms"})
	testkit.Commit(t, cutlass)
	torch := fakeCUDATorch(t)
	for cuda, cudaPython := range map[string]string{"12": "12.9.0", "13": "13.0.0"} {
		t.Run(cuda, func(t *testing.T) {
			out, log := kiln("build-sglang", "--source", sglangSource(t, "new"), "--cuda", "--cuda-version", cuda,
				"--from-source", "--wheelhouse", torch, "--cmake-args", "-DCUTLASS_URL="+cutlass).build(t)
			assert.Contains(t, log, "the kernel asks for torch==2.14.0")
			assert.Contains(t, log, "nvcc threads: 2, jobs: 1")
			assert.Regexp(t, `ccache hits: GPU ./1`, log)
			driver := map[string]string{"12": "525", "13": "580"}[cuda]
			assert.Contains(t, log, "driver   NVIDIA "+driver+" or later")
			assert.Equal(t, driver, readManifest(t, out).NVIDIADriver.GPUs["90"])
			_, kernel := unpackWheel(t, out, "sglang_kernel-0.4.7-cp310-abi3-*manylinux_2_[12]*.whl")
			module := kernel.Path("sgl_kernel", "common_ops.abi3.so")
			assert.Contains(t, gpuCode(t, installLocked(t, "sglang-cuda"+cuda), module), "sm_90.cubin")
			assert.Empty(t, glob(t, kernel.Dir, "*.libs/*"))
			assert.Equal(t, "CUTLASS's terms", licenceText(t, kernel.Licences("cutlass")))

			others := t.TempDir()
			for _, version := range []string{"12.9.0", "13.0.0"} {
				testkit.Wheel(t, others, "cuda-python", version, "", nil)
			}
			testkit.Wheel(t, others, "flashinfer_python", "1", "Provides-Extra: cu"+cuda+"\n", nil)
			v := newVenv(t, installLocked(t, "python3.12"))
			log = installAll(t, v, out, "--find-links", torch, "--find-links", others)
			assert.Regexp(t, `Successfully installed cuda.python-`+cudaPython+` .*torch-2.14.0\+gpu`, log)
			assert.NotContains(t, log, "does not provide the extra")
		})
	}
}

func TestSGLangKernelForROCmFromSource(t *testing.T) {
	// Install the locks first, because the ROCm root file system has no micromamba.
	installLocked(t, "python3.12")
	installLocked(t, "wheel-tools")
	build := onROCm(t, kiln("build-sglang", "--source", sglangSource(t, "old"), "--from-env",
		"--gpu-archs", "gfx90a", "--wheelhouse", fakeTorch(t)))
	out, log := build.with("BUILD_PROFILE=hipblas", "FROM_SOURCE=true").build(t)
	assert.Regexp(t, `ccache hits: GPU ./1`, log)
	_, kernel := unpackWheel(t, out, "sglang_kernel-0.4.7-cp312-cp312-manylinux*.whl")
	module := kernel.Path("sgl_kernel", "common_ops.cpython-312-x86_64-linux-gnu.so")
	assert.Equal(t, []string{"gfx90a"}, amdArchs(t, module))
	assert.Empty(t, glob(t, kernel.Dir, "*.libs/*"))
	assert.Contains(t, testkit.Read(t, out, "requirements.txt"), "sglang[srt_hip]==")
}

func TestDaggerBuildsWheelsAsTheCommandLineDoes(t *testing.T) {
	same := func(t *testing.T, args ...string) (out, log string) {
		out, log = daggerCall(t, repo, args...).build(t)
		local, _ := kiln(args...).build(t)
		assert.Equal(t, readManifest(t, local), readManifest(t, out))
		return out, log
	}
	t.Run("PyTorch for Linux", func(t *testing.T) {
		same(t, "build-pytorch", "--source", pytorchSource(t, "setuptools"), "--python", "3.12,3.14t")
	})
	t.Run("PyTorch for macOS, and libtorch", func(t *testing.T) {
		out, log := same(t, "build-pytorch", "--source", pytorchSource(t, "scikit-build"), "--platform", "darwin/arm64")
		assert.Contains(t, log, "no MPS")
		same(t, "build-libtorch", "--wheel", filepath.Join(out, "torch-2.9.0a0-cp312-cp312-macosx_11_0_arm64.whl"))
	})
	t.Run("SGLang", func(t *testing.T) {
		same(t, "build-sglang", "--source", sglangSource(t, "old"))
		same(t, "build-sglang", "--cuda", "--wheelhouse", publishedWheels(t))
		log := daggerCall(t, repo, "build-sglang", "--index-url", "a", "--torch-index-url", "b").fail(t)
		assert.Contains(t, log, "--torch-index-url: it is not the URL")
	})
}

func TestShardsOfPyTorchForTwoPythonsOrForMacOS(t *testing.T) {
	t.Parallel()
	source := pytorchSource(t, "scikit-build")
	m := newMachine(t)
	build := kiln("build-pytorch", "--source", source, "--python", "3.12,3.14t").with(m.cacheEnv)
	_, wholeLog := build.build(t)
	exports, logs := m.runShards(t, build, 2)
	assert.InDelta(t, compiled(wholeLog), compiled(logs), torchGenerators, "a file of both Pythons is compiled once")
	kiln("cache", "load", "--from", exports).with(m.empty(t)).run(t)
	_, log := build.build(t)
	assertAllHits(t, log)

	cross := kiln("build-libtorch", "--source", source, "--python", "3.14t", "--platform", "darwin/arm64")
	exports, _ = m.runShards(t, cross, 2)
	kiln("cache", "load", "--from", exports).with(m.empty(t)).run(t)
	_, log = cross.with(m.cacheEnv).build(t)
	assertAllHits(t, log)
}

func TestAWheelIsTheSameOnEveryDistribution(t *testing.T) {
	t.Parallel()
	for _, backend := range []string{"scikit-build", "setuptools"} {
		checkDistributions(t, "build-pytorch", pytorchSource(t, backend), "fedora-release")
	}
}

func TestSGLangUsesPipForATorchThatCondaForgeLacks(t *testing.T) {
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
