package e2e

import (
	"debug/macho"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/images"
	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/audit"
	"dagger/kiln/internal/output/wheel"
)

// pytorchSource returns the PyTorch fixture with one of upstream's build backends: setuptools or scikit-build.
func pytorchSource(t testing.TB, backend string) string {
	t.Helper()
	return overlay(t, "pytorch/base", "pytorch/"+backend)
}

const torchOutput = "3 threads, generated 42, dot 25 on OpenMP, /file is missing, half 0.33325195, " +
	"on: USE_DISTRIBUTED USE_MKLDNN USE_PYTORCH_QNNPACK USE_OPENMP\n"

// oldestRuntime returns the environment variable that makes a program use the libstdc++ and libgcc_s of GCC 7.
func oldestRuntime(t *testing.T) string {
	t.Helper()
	lib := filepath.Join(installLocked(t, images.Manylinux.Name), "lib")
	return "LD_PRELOAD=" + filepath.Join(lib, "libstdc++.so.6") + ":" + filepath.Join(lib, "libgcc_s.so.1")
}

// licenceText concatenates the files in a licence directory.
func licenceText(t *testing.T, dir string) string {
	t.Helper()
	var text string
	for _, name := range testkit.List(t, dir) {
		text += testkit.Read(t, dir, name)
	}
	return text
}

// checkTorchLicences checks the licence directory of a Linux wheel or of a Linux libtorch.
func checkTorchLicences(t *testing.T, dir string) {
	t.Helper()
	const gcc = `(?s)GNU GENERAL PUBLIC LICENSE\s+Version 3.*GCC RUNTIME LIBRARY EXCEPTION`
	for library, want := range map[string]string{
		"libgomp": gcc, "libgfortran": gcc, "libopenblasp-r0": "The OpenBLAS Project",
		"libquadmath": `GNU LESSER GENERAL PUBLIC LICENSE\s+Version 2\.1`,
	} {
		assert.Regexp(t, want, licenceText(t, filepath.Join(dir, library)), library)
	}
}

func wheelTags(version string) string {
	python, _ := images.FindPython(version)
	return strings.TrimSuffix(python.ABI(), "t") + "-" + python.ABI()
}

func checkLinuxWheel(t *testing.T, out, stem, python string) {
	t.Helper()
	archive, w := unpackWheel(t, out, stem+"-"+wheelTags(python)+"-manylinux_2_2[4-8]_x86_64*.whl")
	assert.FileExists(t, w.Path("torch", "lib", "libgomp.so.1"))
	assert.Len(t, glob(t, w.Dir, "*.libs/*"), 3, "OpenBLAS, libgfortran and libquadmath")
	checkTorchLicences(t, w.Licences(""))
	v := newVenv(t, installLocked(t, "python"+python))
	v.install(archive).run(t)
	managers := glob(t, filepath.Dir(v.python), "../lib/*/site-packages/torch/bin/torch_shm_manager")
	require.NotEmpty(t, managers)
	for _, runtime := range []string{"LD_PRELOAD=", oldestRuntime(t)} {
		assert.Contains(t, v.run("import torch; print(torch.describe())").with(runtime).run(t), torchOutput)
		assert.Equal(t, torchOutput+"caught a worker's error\n", cmd(managers[0]).with(runtime).run(t))
	}
}

func checkMacOSWheel(t *testing.T, out, stem, python, minimum string) *wheel.Wheel {
	t.Helper()
	archive, w := unpackWheel(t, out, stem+"-"+wheelTags(python)+"-"+wheel.MacOSTag(minimum)+".whl")
	module := "torch/_C.cpython-" + strings.Replace(python, ".", "", 1) + "-darwin.so"
	binaries := slices.DeleteFunc(testkit.List(t, w.Dir), func(name string) bool {
		return filepath.Ext(name) != ".so" && filepath.Ext(name) != ".dylib"
	})
	require.Equal(t, []string{
		module, "torch/lib/libomp.dylib", "torch/lib/libtorch_cpu.dylib", "torch/lib/libtorch_python.dylib",
	}, binaries)
	for _, name := range binaries {
		assert.LessOrEqual(t, readMachO(t, w.Path(name)).minimum, minimum, name)
	}
	cpu := readMachO(t, w.Path("torch/lib/libtorch_cpu.dylib"))
	assert.Equal(t, minimum, cpu.minimum)
	assert.Regexp(t, `@(rpath|loader_path)/libomp.dylib`, strings.Join(cpu.needs, " "))
	assert.Contains(t, testkit.Read(t, w.Path("torch/lib/libtorch_cpu.dylib")), "on: USE_DISTRIBUTED USE_OPENMP\x00")
	assert.NotContains(t, readMachO(t, w.Path(module)).rpaths, "$ORIGIN/lib")
	assert.Equal(t, []string{"@loader_path/../lib"}, readMachO(t, w.Path("torch/bin/torch_shm_manager")).rpaths)
	assert.Contains(t, licenceText(t, w.Licences("libomp")), "Apache License")

	pip := func(platform string) command {
		v := newVenv(t, installLocked(t, "python"+python))
		return v.install("--platform", platform, "--only-binary=:all:", "--target", t.TempDir(), archive)
	}
	pip("macosx_15_0_arm64").run(t)
	assert.Contains(t, pip("macosx_15_0_x86_64").fail(t), "not a supported wheel")
	return w
}

// checkTensorPipe checks that a macOS wheel has TensorPipe, which takes the machine's UUID from libSystem.
func checkTensorPipe(t *testing.T, w *wheel.Wheel) {
	t.Helper()
	library, err := macho.Open(w.Path("torch/lib/libtorch_cpu.dylib"))
	require.NoError(t, err)
	defer library.Close()
	imports, err := library.ImportedSymbols()
	require.NoError(t, err)
	assert.Contains(t, imports, "_gethostuuid")
}

func TestHeavyPyTorchLinuxWheelsShareTheirObjectsAndImport(t *testing.T) {
	t.Parallel()
	source := pytorchSource(t, "setuptools")
	for i, name := range []string{
		"aten/Parallel.cpp", "aten/Runtime.cpp", "third_party/protobuf/protoc.cc",
		"torch/csrc/Module.cpp", "torch/lib/libshm/manager.cpp",
	} {
		appendTo(t, source, name, fmt.Sprintf("const char * unseen%d = %q;", i, t.TempDir()))
	}
	build := kiln("build-pytorch", "--source", source, "--python", "3.12,3.14t",
		"--build-number", "2", "--package-name", "torch-fork")
	out, log := build.build(t)
	for _, python := range []string{"3.12", "3.14t"} {
		checkLinuxWheel(t, out, "torch_fork-2.9.0a0.post2", python)
	}
	assert.NotContains(t, log, "build-paths")
	assert.NotContains(t, log, "CMake Error", "NNPACK tried to download six")
	assert.NotContains(t, log, "warning: ")
	assert.NotContains(t, log, "torch/utils/__init__.py", "setuptools names each file three times")
	// All five C++ files are new to ccache, and four of them are the same for both Pythons.
	hits := regexp.MustCompile(`hits: .*C\+\+ (\d)/5`).FindAllStringSubmatch(log, -1)
	require.Len(t, hits, 2)
	assert.Contains(t, []string{"04", "13", "22", "31", "40"}, hits[0][1]+hits[1][1])
	assert.Equal(t, cdx.ScopeRequired, readSBOM(t, out)["libopenblas"].Scope)
	assert.Contains(t, kiln("reproduce", out, "--source", source).run(t), "\nidentical\n")
	takeAsBuilt(t, build, out)

	_, w := unpackWheel(t, out, "*cp312*")
	require.NoError(t, os.RemoveAll(w.Licences("libquadmath")))
	unlicensed, err := w.Pack(t.Context(), t.TempDir())
	require.NoError(t, err)
	checkAuditCatches(t, out, map[string]defect{
		"renamed": {
			check: "wheels", finding: "by its own metadata", script: "mv *cp312* torch_fork-2.9.0-cp312-none-any.whl",
		},
		"unlicensed": {
			check: "wheels", finding: "has no licence for torch_fork.libs/libquadmath-",
			script: shellquote.Join("cp", unlicensed, "."),
		},
	})
}

func TestHeavyPyTorchForMacOSFromAForkWithScriptVariables(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	fork := overlay(t, "pytorch/base", "pytorch/scikit-build", "pytorch/tensorpipe")
	appendTo(t, fork, "CMakeLists.txt", `if(NOT DEFINED ENV{USE_TENSORPIPE} OR "$ENV{USE_TENSORPIPE}")
  add_subdirectory(third_party/tensorpipe)
  target_link_libraries(torch_cpu PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,tensorpipe>)
endif()`)
	sleef := filepath.Join(t.TempDir(), "sleef")
	require.NoError(t, os.Rename(filepath.Join(fork, "third_party", "sleef"), sleef))
	testkit.Commit(t, sleef)
	testkit.Commit(t, fork)
	testkit.Git(t, fork, "-c", "protocol.file.allow=always", "submodule", "add", "--quiet", sleef, "third_party/sleef")
	commit := testkit.Commit(t, fork)
	testkit.Git(t, fork, "tag", "v2.9.1")

	out := filepath.Join(t.TempDir(), "whl")
	build := kiln("build-pytorch", "--from-env", "--platform", "darwin/arm64").with(
		"PYTORCH_REPO="+fork, "PYTORCH_FINAL_PACKAGE_DIR="+out, "DESIRED_PYTHON=3.14t",
		"PYTORCH_BUILD_VERSION=2.9.1", "PYTORCH_BUILD_NUMBER=3", "TORCH_PACKAGE_NAME=torch-nightly",
	)
	log := build.run(t)
	assert.Regexp(t, `^--from-env: .*\nnote: .*no MPS`, log)
	w := checkMacOSWheel(t, out, "torch_nightly-2.9.1.post3", "3.14t", "11.0")
	assert.Contains(t, testkit.Read(t, w.Path("torch", "version.py")), commit)
	checkTensorPipe(t, w)
	assert.Contains(t, build.run(t), "is up to date")
	assert.Contains(t, build.with("BUILD_PYTHONLESS=1").fail(t), "use build-libtorch")

	archive, _ := unpackWheel(t, out, "*.whl")
	zips, _ := kiln("build-libtorch", "--wheel", archive).build(t)
	libtorch := unzipLibtorch(t, zips, "macos-arm64", "2.9.1.post3")
	assert.Equal(t, commit+"\n", testkit.Read(t, libtorch, "build-hash"))
	assert.Equal(t, []string{"libomp.dylib", "libtorch_cpu.dylib"}, testkit.List(t, filepath.Join(libtorch, "lib")))
	assert.Equal(t, commit, readManifest(t, zips).Sources[0].Commit)
}

func TestHeavyWheelWhoseBinariesContradictItsTagsIsRefused(t *testing.T) {
	t.Parallel()
	out, log := kiln("build-pytorch", "--source", pytorchSource(t, "setuptools"), "--cflags=-g", "--cxxflags=-g",
		"--platform", "darwin/arm64", "--macos-version", "14", "--python", "3.14t").build(t)
	assert.NotContains(t, log, "build-paths", "the debug map names each object")
	require.NoError(t, audit.CheckWheel(t.Context(), checkMacOSWheel(t, out, "torch-2.9.0a0", "3.14t", "14.0")))
	for want, damage := range map[string]func(*wheel.Wheel){
		"needs version 14.0 of macOS": func(w *wheel.Wheel) { w.Platforms = []string{wheel.MacOSTag("11.0")} },
		"and not for linux/amd64":     func(w *wheel.Wheel) { w.Platforms = []string{"manylinux_2_28_x86_64"} },
		"named for another Python":    func(w *wheel.Wheel) { w.ABIs = []string{"cp314"} },
		"neither in the wheel nor": func(w *wheel.Wheel) {
			require.NoError(t, os.Remove(w.Path("torch/lib/libomp.dylib")))
		},
		"more than one OpenMP runtime": func(w *wheel.Wheel) {
			require.NoError(t, os.Link(w.Path("torch/lib/libomp.dylib"), w.Path("torch/libiomp5.dylib")))
		},
	} {
		_, w := unpackWheel(t, out, "*.whl")
		damage(w)
		require.ErrorContains(t, audit.CheckWheel(t.Context(), w), want)
	}
}

func TestPyTorchsGeneratorsDoNotNeedTheSystemsLibstdcxx(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	source, loaded := pytorchSource(t, "setuptools"), filepath.Join(t.TempDir(), "maps")
	appendTo(t, source, "third_party/protobuf/protoc.cc", fmt.Sprintf(`#include <fstream>
const bool copied = (std::ofstream(%q) << std::ifstream("/proc/self/maps").rdbuf()).good();`, loaded))
	kiln("build-pytorch", "--source", source).estimate(t)
	assert.Regexp(t, `/wheel-gcc-\w+/\S+/libstdc\+\+`, testkit.Read(t, loaded))
}

func TestPyTorchSourceWithAnEmptySubmoduleIsRefusedAtOnce(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	source := testkit.Write(t, pytorchSource(t, "setuptools"), map[string]string{
		".gitmodules": "[submodule \"gloo\"]\n\tpath = third_party/gloo\n",
	})
	log := kiln("build-pytorch", "--source", source, "-o", t.TempDir()).fail(t)
	assert.Contains(t, log, "third_party/gloo is empty: run `git submodule update")
	plan := kiln("build-pytorch", "--source", source, "--platform", "darwin/arm64", "--dry-run").run(t)
	assert.Contains(t, plan, "delocate-wheel")
}

func TestPyTorchThatWouldDropMKLDNNStopsBeforeItCompiles(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	source := pytorchSource(t, "scikit-build")
	require.NoError(t, os.RemoveAll(filepath.Join(source, "third_party", "ideep")))
	log := kiln("build-pytorch", "--source", source, "-o", t.TempDir()).fail(t)
	assert.Regexp(t, `(?s)PyTorch dropped MKLDNN.*-DUSE_MKLDNN=OFF`, finalError(t, log))
	assert.Contains(t, finalError(t, log), "CMake Error", "the configure fails, and no compile")
}

func TestErrorInAHostToolNamesTheUsersOwnFile(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	source := pytorchSource(t, "scikit-build")
	appendTo(t, source, "third_party/protobuf/protoc.cc", "#error unfinished")
	log := kiln("build-pytorch", "--source", source, "--platform", "darwin/arm64", "-o", t.TempDir()).fail(t)
	assert.Regexp(t, `\s`+regexp.QuoteMeta(source)+`/third_party/protobuf/protoc.cc:\d+:\d+: error`, finalError(t, log))
}

// GCC compares the times of equal headers for #pragma once.
func TestPyTorchsHeadersHaveTheSameTimeInEveryBuild(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	source := pytorchSource(t, "scikit-build")
	appendTo(t, source, "CMakeLists.txt", `file(TIMESTAMP "${CMAKE_SOURCE_DIR}/include/torch/torch.h" time UTC)
message(FATAL_ERROR "The header is from ${time}")`)
	log := kiln("build-pytorch", "--source", source, "-o", filepath.Join(t.TempDir(), "out")).fail(t)
	assert.Contains(t, log, "The header is from 2000-01-01T00:00:00Z")
}
