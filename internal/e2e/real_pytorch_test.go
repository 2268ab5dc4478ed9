//go:build pytorch

package e2e

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/wheel"
)

// These tests build real PyTorch, which takes hours. After an interruption they go on from the shared cache.

const realTorchVersion = "2.6.0"

// quickerTorch has the options that shorten the build.
var quickerTorch = []string{
	// In any other build type, PyTorch adds -O3 to its kernels. These flags leave out -g.
	"-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_C_FLAGS_DEBUG=-O0", "-DCMAKE_CXX_FLAGS_DEBUG=-O0",
	// ATen's kernels are then compiled twice, for baseline x86-64 and for AVX2.
	"-DCXX_HAS_AVX512_1=OFF", "-DCXX_HAS_AVX512_2=OFF", "-DCXX_HAS_AVX512_3=OFF",
}

// buildRealTorch returns the source and the output. The output outlives the test, so that it can be inspected.
func buildRealTorch(t *testing.T, name string, flags ...string) (source, out string) {
	t.Helper()
	printed, err := cmd(filepath.Join(repo, ".ci", "scripts", "pytorch-source.sh"), devDir).exec(t).Output()
	require.NoError(t, err)
	source, out = strings.TrimSpace(string(printed)), filepath.Join(devDir, name)
	t.Log(testkit.Read(t, source, "DIFFERENCES.txt"))

	options := append(strings.Fields(testkit.Read(t, source, "CMAKE_ARGS.txt")), quickerTorch...)
	build := kiln("build-pytorch", "--source", source, "--version", realTorchVersion, "--python", "3.11",
		"--cmake-args", strings.Join(options, " "), "--timings", "-o", out).withArgs(flags...).exec(t)
	var log bytes.Buffer
	build.Stdout = io.MultiWriter(&log, os.Stderr)
	build.Stderr = build.Stdout
	require.NoError(t, build.Run())
	assert.NotContains(t, log.String(), "build-paths")
	return source, out
}

// debianVenv installs the wheel on Debian's Python. pip checks the wheel's requirements against Debian's packages.
func debianVenv(t *testing.T, archive string) venv {
	t.Helper()
	dependencies := filepath.Join(devDir, "pytorch-dependencies")
	cmd(filepath.Join(repo, ".ci", "scripts", "pytorch-dependencies.sh"), dependencies).run(t)
	dir := t.TempDir()
	v := venv{base: "/usr/bin/python3.11", python: filepath.Join(dir, "bin", "python")}
	cmd(v.base, "-I", "-m", "venv", "--without-pip", "--system-site-packages", dir).run(t)
	testkit.Write(t, dir, map[string]string{
		"lib/python3.11/site-packages/debian.pth": strings.Join(glob(t, dependencies, "*/usr/lib/python3/*"), "\n"),
	})
	v.install(archive).run(t)
	return v
}

// upstreamTests lists the files of PyTorch's test/ that are run whole.
var upstreamTests = []string{"test_complex.py", "test_futures.py", "test_indexing.py", "test_numpy_interop.py"}

func TestRealPyTorchForLinux(t *testing.T) {
	source, out := buildRealTorch(t, "pytorch-linux")
	archives := glob(t, out, "torch-"+realTorchVersion+"-cp311-cp311-*manylinux_2_28_x86_64.whl")
	require.Len(t, archives, 1)
	v := debianVenv(t, archives[0])

	t.Run("trains", func(t *testing.T) {
		train := cmd(v.python, "-I", testdata("consumers", "torch", "train.py"))
		for _, runtime := range []string{"LD_PRELOAD=", oldestRuntime(t)} {
			assert.Contains(t, train.with(runtime).run(t), "2 workers, 256 of 256 right\n")
		}
	})
	t.Run("upstream", func(t *testing.T) {
		for _, name := range upstreamTests {
			// -B keeps the source as it is.
			log := cmd(v.python, "-B", filepath.Join(source, "test", name)).in(t.TempDir()).run(t)
			assert.Regexp(t, `\nRan [1-9]\d* tests`, log, name)
			t.Log(name, strings.Fields(log[strings.LastIndex(log, "\nRan ")+1:]))
		}
	})
	t.Run("libtorch", func(t *testing.T) {
		zips, _ := kiln("build-libtorch", "--wheel", archives[0]).build(t)
		libtorch, build := unzipLibtorch(t, zips, "linux-x86_64", realTorchVersion), t.TempDir()
		project := testdata("consumers", "torch")
		cmd("cmake", "-GNinja", "-S", project, "-B", build, "-DCMAKE_PREFIX_PATH="+libtorch).run(t)
		cmd("cmake", "--build", build).run(t)
		assert.Equal(t, "descent: 3.00 x + 2.00\nLAPACK: 3.00 x + 2.00\n"+
			"mat1 and mat2 shapes cannot be multiplied (64x1 and 64x1)\n", cmd(filepath.Join(build, "fit")).run(t))
	})
}

func TestRealPyTorchForMacOS(t *testing.T) {
	_, out := buildRealTorch(t, "pytorch-macos", "--platform", "darwin/arm64")
	archive, w := unpackWheel(t, out, "torch-"+realTorchVersion+"-cp311-cp311-"+wheel.MacOSTag("11.0")+".whl")
	for _, name := range []string{
		"torch/lib/libtorch_cpu.dylib", "torch/lib/libtorch_python.dylib", "torch/_C.cpython-311-darwin.so",
		"torch/bin/torch_shm_manager", "functorch/_C.cpython-311-darwin.so",
	} {
		assert.Equal(t, "11.0", readMachO(t, w.Path(name)).minimum, name)
	}
	checkTensorPipe(t, w)
	checkOnlyPythonIsLookedUp(t, w)
	v := newVenv(t, installLocked(t, "python3.11"))
	pip := v.install("--no-deps", "--only-binary=:all:", "--target", t.TempDir(), archive)
	pip.withArgs("--platform", "macosx_11_0_arm64").run(t)
	assert.Contains(t, pip.withArgs("--platform", "macosx_11_0_x86_64").fail(t), "not a supported wheel")

	zips, _ := kiln("build-libtorch", "--wheel", archive).build(t)
	libtorch, build := unzipLibtorch(t, zips, "macos-arm64", realTorchVersion), t.TempDir()
	// This is the toolchain's CMake. Debian's is too old to link a library that is named by @rpath, except on a Mac.
	cmake := macToolchain("darwin/arm64").withArgs("cmake")
	cmake.withArgs("-GNinja", "-S", testdata("consumers", "torch"), "-B", build,
		"-DCMAKE_SYSTEM_NAME=Darwin", "-DCMAKE_PREFIX_PATH="+libtorch).run(t)
	cmake.withArgs("--build", build).run(t)
	assert.Contains(t, readMachO(t, filepath.Join(build, "fit")).needs, "@rpath/libtorch_cpu.dylib")
}

// checkOnlyPythonIsLookedUp checks the bindings, in which the linker accepts any undefined symbol. A symbol that Python
// for macOS lacks would stop the import.
func checkOnlyPythonIsLookedUp(t *testing.T, w *wheel.Wheel) {
	t.Helper()
	nm := cmd(filepath.Join(installLocked(t, "clang"), "bin", "llvm-nm"))
	python := filepath.Join(installLocked(t, "macos-python3.11"), "bin", "python3.11")
	exported := strings.Fields(nm.withArgs("--extern-only", "--defined-only", "--just-symbol-name", python).run(t))
	undefined := nm.withArgs("--format=darwin", "--undefined-only",
		w.Path("torch/lib/libtorch_python.dylib"), w.Path("functorch/_C.cpython-311-darwin.so")).run(t)
	lookups := regexp.MustCompile(`(\S+) \(dynamically looked up\)`).FindAllStringSubmatch(undefined, -1)
	require.NotEmpty(t, lookups)
	for _, lookup := range lookups {
		assert.True(t, slices.Contains(exported, lookup[1]), "nothing defines %s", lookup[1])
	}
}
