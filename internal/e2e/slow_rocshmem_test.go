//go:build slow

package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/sys/files"
)

const rocshmemTests = "projects/rocshmem/tests/functional_tests"

// rocshmemSource returns a checkout of the monorepo in which rocSHMEM installs its tests into the given directory.
func rocshmemSource(t *testing.T, layout string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "rocm systems")
	require.NoError(t, os.CopyFS(dir, os.DirFS(testdata("rocshmem"))))
	const list = rocshmemTests + "/CMakeLists.txt"
	text := strings.Replace(testkit.Read(t, dir, list), "share/rocshmem", layout, 1)
	return testkit.Write(t, dir, map[string]string{list: text})
}

// onAMDImage returns a command prefix under which /opt/rocm has the layout of AMD's image of ROCm 7.14.0.
// hsakmt and the bundled libraries come from testdata/hsakmt, and everything else links to Debian's ROCm.
// opt is the directory that the command sees as /opt.
func onAMDImage(t *testing.T) (start command, opt string) {
	t.Helper()
	opt, build := t.TempDir(), t.TempDir()
	core := filepath.Join(opt, "rocm", "core-7.14")
	cmd("cmake", "-GNinja", "-S", testdata("hsakmt"), "-B", build, "-DCMAKE_INSTALL_PREFIX="+core).run(t)
	cmd("cmake", "--build", build, "--target", "install").run(t)
	testkit.Write(t, core, map[string]string{
		".info/version": "7.14.0\n",
		"lib/cmake/hip/hip-config.cmake": `include(/usr/lib/x86_64-linux-gnu/cmake/hip/hip-config.cmake)
get_filename_component(hip_LIB_INSTALL_DIR "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)`,
	})
	for _, program := range []string{"bin/hipcc", "bin/hipconfig"} {
		require.NoError(t, files.Copy(filepath.Join(core, program), os.DirFS(rocmRoot(t)), "usr/bin/hipcc"))
	}
	llvm := filepath.Dir(onROCm(t, cmd("hipconfig", "--hipclangpath")).run(t))
	deviceLibraries, err := fs.Glob(os.DirFS(rocmRoot(t)), llvm[1:]+"/lib/clang/*/amdgcn")
	require.NoError(t, err)
	require.Len(t, deviceLibraries, 1)
	for link, to := range map[string]string{
		"../bin": "core-7.14/bin", "../lib": "core-7.14/lib", "../include": "core-7.14/include",
		"llvm": llvm, "lib/" + filepath.Base(llvm): llvm, "amdgcn": "/" + deviceLibraries[0],
		"include/hip": "/usr/include/hip", "share/hip": "/usr/share/hip",
	} {
		require.NoError(t, files.Symlink(to, filepath.Join(core, link)))
	}
	return onROCm(t, cmd("--ro-bind", opt, "/opt", "--setenv", "PATH", "/opt/rocm/bin:/usr/bin:/bin")), opt
}

// wrap returns next with c as its command prefix.
func (c command) wrap(next command) command {
	next.args = slices.Concat(c.args, next.args)
	return next
}

// withoutSDMA builds with USE_SDMA=OFF, because Debian's ROCm has no hsakmt.
func withoutSDMA(t *testing.T, cmakeArgs string, flags ...string) command {
	t.Helper()
	return onROCm(t, kiln(append([]string{"build-rocshmem", "--cmake-args=-DUSE_SDMA=OFF " + cmakeArgs}, flags...)...))
}

// emptyCache returns the environment variable for a new cache that has the shared toolchains and an empty ccache.
func emptyCache(t *testing.T, name string) string {
	t.Helper()
	cacheEnv, dir := newCache(t, name)
	require.NoError(t, os.Symlink(sharedCache.Toolchains(), dir.Toolchains()))
	return cacheEnv
}

// llvmTool runs a tool of the LLVM that Debian's ROCm uses.
func llvmTool(t *testing.T, name string, args ...string) string {
	t.Helper()
	dir := onROCm(t, cmd("hipconfig", "--hipclangpath")).run(t)
	return onROCm(t, cmd(append([]string{filepath.Join(dir, name)}, args...)...)).run(t)
}

func bitcodeStrings(t *testing.T, path ...string) []string {
	t.Helper()
	var found []string
	file := strings.NewReader(testkit.Read(t, path...))
	require.NoError(t, binary.BitcodeStrings(file, func(text []byte) { found = append(found, string(text)) }))
	return found
}

// checkDeviceCode checks that a tree has the bitcode and the test's code object for a GPU, with no absolute paths.
func checkDeviceCode(t *testing.T, tree, gpu string) {
	t.Helper()
	const source = `\.\./[./]*/src/rocshmem/projects/rocshmem/src/rocshmem_gpu\.cpp`
	text := llvmTool(t, "llvm-dis", filepath.Join(tree, "lib", "librocshmem_device_"+gpu+".bc"), "-o", "-")
	assert.Regexp(t, `define .*@rocshmem_int_p\(`, text)
	assert.Contains(t, text, `"target-cpu"="`+gpu+`"`)
	assert.Regexp(t, `c"`+source, text)
	assert.NotContains(t, text, devDir)
	codeObject := testkit.Read(t, tree, "share", "rocshmem", "device_bitcode_tester_kernel_"+gpu+".hsaco")
	assert.True(t, regexp.MustCompile(source).MatchString(codeObject), "the code object has a relative __FILE__")
	assert.NotContains(t, strings.Join(bitcodeStrings(t, tree, "lib", "librocshmem.a"), "\n"), devDir)
	checkTree(t, tree)
}

const rocshmemOutput = "built for gfx950 on ROCm 7.14.0\nhsakmt sees drm 1, 8 devices, 3 nodes\nGDA on 3 nodes\n"

func TestROCSHMEMOnTheLayoutOfAMDsImage(t *testing.T) {
	t.Parallel()
	image, _ := onAMDImage(t)
	source := rocshmemSource(t, "share/rocshmem")
	tree, log := image.wrap(kiln("build-rocshmem", "--source", source, "--jobs", "3")).build(t)
	assert.Contains(t, log, "compiling, 3 at a time")
	assert.Equal(t, []string{"gfx950"}, amdArchs(t, tree, "share", "rocshmem", "rocshmem_functional_tests"))
	checkDeviceCode(t, tree, "gfx950")
	assert.Equal(t, rocshmemOutput, image.wrap(cmd(filepath.Join(tree, "bin", "rocshmem_info"))).run(t))

	kernel := filepath.Join(source, rocshmemTests, "main.cpp")
	c := consumer{tree: tree, wrapper: image, cxx: "/opt/rocm/bin/hipcc", options: []string{"-DGPU_TARGETS=gfx950"}}
	t.Run("kiln's packages", func(t *testing.T) {
		assert.Equal(t, rocshmemOutput, c.run(t, c.viaCMake(t, kernel, "rocshmem")))
		program := cmd(c.viaPkgConfig(t, kernel, "rocshmem")).with("LD_LIBRARY_PATH=/opt/rocm/lib/rocm_sysdeps/lib")
		assert.Equal(t, rocshmemOutput, image.wrap(program).run(t))
	})
	t.Run("rocSHMEM's package", func(t *testing.T) {
		assert.Equal(t, rocshmemOutput, c.run(t, viaROCSHMEMPackage(t, c, kernel)))
	})
	t.Run("env file", func(t *testing.T) { checkROCSHMEMEnv(t, image, tree, rocshmemOutput) })
}

func viaROCSHMEMPackage(t *testing.T, c consumer, source string) string {
	t.Helper()
	project := testkit.Write(t, t.TempDir(), map[string]string{"CMakeLists.txt": `cmake_minimum_required(VERSION 3.16)
project(consumer CXX)
find_package(rocshmem REQUIRED)
add_executable(consumer "${SOURCE}")
target_link_libraries(consumer PRIVATE roc::rocshmem)`})
	return filepath.Join(c.cmake(t, project, "-DSOURCE="+source), "consumer")
}

// checkROCSHMEMEnv moves a tree, and runs its functional tests through its env file.
func checkROCSHMEMEnv(t *testing.T, on command, tree, answer string) {
	t.Helper()
	moved := filepath.Join(t.TempDir(), `it's $HOME "here"`)
	require.NoError(t, os.Rename(tree, moved))
	const use = ` && printenv ROCSHMEM_INSTALL_DIR && "$ROCSHMEM_TESTS_BIN_DIR/rocshmem_functional_tests"`
	want := moved + "\n" + answer
	assert.Contains(t, on.wrap(cmd("bash", "-euc", `source "$1/rocshmem.env"`+use, "bash", moved)).run(t), want)
	assert.Contains(t, on.wrap(cmd("dash", "-euc", `cd "$1" && . ./rocshmem.env`+use, "dash", moved)).run(t), want)
	assert.Contains(t, cmd("dash", "-c", `. "$1/rocshmem.env"`, "dash", moved).fail(t), "cannot tell where it is")
}

func TestROCSHMEMIsTheSameInAnotherCacheAndOnABuilderWithAGPU(t *testing.T) {
	t.Parallel()
	image, opt := onAMDImage(t)
	build := image.wrap(kiln("build-rocshmem", "--source", testdata("rocshmem")))
	first, _ := build.with(emptyCache(t, "a")).build(t)

	rocminfo := strings.NewReader("#!/bin/sh\necho Name: amdgcn-amd-amdhsa--gfx950:sramecc+:xnack-\n")
	require.NoError(t, files.Create(filepath.Join(opt, "rocm", "core-7.14", "bin", "rocminfo"), rocminfo, 0o755))
	build = build.with(emptyCache(t, "a-longer-name"))
	second, log := build.build(t)
	assert.Contains(t, log, "ccache hits: C++ 0/9")
	assert.Equal(t, readManifest(t, first), readManifest(t, second))

	manifest := filepath.Join(first, "share", "kiln", "manifest.json")
	log = image.wrap(kiln("reproduce", manifest, "--yes", "--source", testdata("rocshmem"))).with(build.env...).run(t)
	assert.Contains(t, log, "ccache hits: C++ 9/9")
	assert.Contains(t, log, "identical")
}

func TestROCSHMEMKeepsTheFeaturesOfAGPU(t *testing.T) {
	t.Parallel()
	tree, _ := withoutSDMA(t, "", "--source", testdata("rocshmem"), "--gpu-archs", "gfx942:xnack-").build(t)
	checkDeviceCode(t, tree, "gfx942")
	for _, name := range []string{"rocshmem_functional_tests", "device_bitcode_tester_kernel_gfx942.hsaco"} {
		code := testkit.Read(t, tree, "share", "rocshmem", name)
		found := regexp.MustCompile(`amdhsa--gfx942[:a-z+-]*`).FindString(code)
		assert.Contains(t, found, "gfx942:xnack-", name)
	}
	c := rocmConsumer(t, tree)
	c.cxx = "/usr/bin/hipcc"
	kernel := testdata("rocshmem", rocshmemTests, "main.cpp")
	assert.Contains(t, c.run(t, c.viaPkgConfig(t, kernel, "rocshmem")), "built for gfx942")
}

func TestROCSHMEMFromARepositoryWithMPILinksAUsersKernel(t *testing.T) {
	t.Parallel()
	repository := rocshmemSource(t, "bin")
	head := testkit.Commit(t, repository)
	flags := []string{"--repo", repository, "--ref", "main", "--gpu-archs", "gfx942,gfx90a", "--mpi", "/usr"}
	// git must not start in this checkout, which may be a worktree whose repository is outside the root.
	tree, _ := withoutSDMA(t, "", flags...).in(t.TempDir()).build(t)
	assert.Equal(t, head, readManifest(t, tree).Sources[0].Commit)
	checkDeviceCode(t, tree, "gfx90a")
	checkDeviceCode(t, tree, "gfx942")
	c := rocmConsumer(t, tree)
	c.cxx, c.options = "/usr/bin/hipcc", []string{"-DGPU_TARGETS=gfx90a;gfx942"}
	source := filepath.Join(repository, rocshmemTests, "main.cpp")
	program := c.viaPkgConfig(t, source, "rocshmem")
	assert.Equal(t, []string{"gfx90a", "gfx942"}, amdArchs(t, program))
	for _, program := range []string{program, c.viaCMake(t, source, "rocshmem"), viaROCSHMEMPackage(t, c, source)} {
		assert.Contains(t, c.run(t, program), "MPI ")
	}
	checkROCSHMEMEnv(t, c.wrapper, tree, "built for gfx90a gfx942")
}

func TestDaggerBuildsForROCm(t *testing.T) {
	t.Setenv("KILN_TEST_BASE", os.Getenv("KILN_TEST_ROCM_BASE"))
	tree, _ := daggerCall(t, repo, "build-llama", "--source", smallLlama(t), "--rocm", "--gpu-archs", "gfx942").build(t)
	assert.Equal(t, []string{"gfx942"}, amdArchs(t, tree, "lib", "libggml-hip.a"))
	const versions = "sh,-c,$HIPCXX --version && cmake --version"
	out := daggerCall(t, repo, "toolchain", "--rocm", "with-exec", "--args", versions, "stdout").run(t)
	assert.Contains(t, out, "clang version")

	// AMD's image has hsakmt, but an image given in KILN_TEST_ROCM_BASE may not.
	flags := []string{"build-rocshmem", "--source", rocshmemSource(t, "bin")}
	if os.Getenv("KILN_TEST_ROCM_BASE") != "" {
		flags = append(flags, "--cmake-args=-DUSE_SDMA=OFF")
	}
	tree, _ = daggerCall(t, repo, flags...).build(t)
	assert.Equal(t, []string{"gfx950"}, amdArchs(t, tree, "bin", "rocshmem_functional_tests"))
	assert.FileExists(t, filepath.Join(tree, "lib", "librocshmem_device_gfx950.bc"))
}

func TestROCSHMEMWithScriptVariables(t *testing.T) {
	t.Parallel()
	checkout := rocshmemSource(t, "bin")
	build := withoutSDMA(t, "", "--from-env").
		with("WORKDIR="+checkout, "ROCM_PATH=/usr", "MPI_HOME=/usr", "GPU_TARGETS=gfx942", "RCCL_BUILD_JOBS=1")
	assert.Contains(t, build.run(t), "compiling, 1 at a time")

	// The edit must be unique, so that the shared ccache has no object for the edited file.
	appendTo(t, checkout, rocshmemTests+"/main.cpp", `static int changed = puts("changed `+checkout+`");`)
	assert.Contains(t, build.run(t), "ccache hits: C++ 8/9")
	out := onROCm(t, cmd(filepath.Join(checkout, ".ci-out", "rocshmem", "bin", "rocshmem_functional_tests"))).run(t)
	assert.Contains(t, out, "changed "+checkout+"\nbuilt for gfx942 ")
	assert.NotContains(t, out, "MPI")
}

func TestROCSHMEMFailsWhereUpstreamSilentlyDropsAFeature(t *testing.T) {
	for want, cmakeArgs := range map[string]string{
		`rocSHMEM dropped USE_GDA`:                              "-D_NUMA_LIB=OFF",
		`SDMA needs the hsakmt package`:                         "-DUSE_SDMA=ON",
		`rocSHMEM dropped BUILD_EXAMPLES`:                       "-DBUILD_EXAMPLES=ON",
		`rocSHMEM dropped its device bitcode`:                   "-DLLVM_CLANG=OFF",
		`rocSHMEM dropped the code objects`:                     "-DLLVM_OPT=OFF",
		`rocSHMEM dropped GPU target gfx950 and kept`:           "-DCOMPILER_HAS_TARGET_ID_gfx950=0",
		`(?s)no program rocshmem_functional.*lib/librocshmem.a`: "-DBUILD_FUNCTIONAL_TESTS=OFF",
	} {
		t.Run(cmakeArgs, func(t *testing.T) {
			t.Parallel()
			out := filepath.Join(t.TempDir(), "out")
			flags := []string{"--source", testdata("rocshmem"), "--gpu-archs", "gfx942,gfx950", "-o", out}
			assert.Regexp(t, want, finalError(t, withoutSDMA(t, cmakeArgs, flags...).fail(t)))
			assert.NoDirExists(t, out)
		})
	}
}

func TestBitcodeStringsMatchLLVM(t *testing.T) {
	t.Parallel()
	// clang stores an ASCII string with 7 bits per character, and any other string with 8 bits.
	texts := []string{"/home/a/kiln/work/0/src/plain.cpp", "/home/\u00e4/kiln/work/0/src/accent.cpp"}
	dir := testkit.Write(t, t.TempDir(), map[string]string{"a.hip": `#include <hip/hip_runtime.h>
__global__ void names(const char ** out) { out[0] = "` + texts[0] + `"; out[1] = "` + texts[1] + `"; }`})
	source, module, object := filepath.Join(dir, "a.hip"), filepath.Join(dir, "a.bc"), filepath.Join(dir, "a.o")
	llvmTool(t, "clang++", "--offload-arch=gfx942", "--cuda-device-only", "-emit-llvm", "-c", source, "-o", module)
	llvmTool(t, "clang++", "--offload-arch=gfx942", "--offload-arch=gfx90a", "-fgpu-rdc", "-c", source, "-o", object)
	llvmTool(t, "llvm-ar", "qc", filepath.Join(dir, "a.a"), object)

	assert.NotContains(t, testkit.Read(t, module), texts[0], "a search of the bytes would find it")
	assert.Contains(t, llvmTool(t, "llvm-dis", module, "-o", "-"), texts[0])
	for name, copies := range map[string]int{"a.bc": 1, "a.a": 2} {
		found := strings.Join(bitcodeStrings(t, dir, name), "\n")
		for _, text := range append(texts, source) {
			assert.Equal(t, copies, strings.Count(found, text), "%s in %s", text, name)
		}
	}
}

func TestAuditSeesABuildPathInBitcode(t *testing.T) {
	t.Parallel()
	checkout := rocshmemSource(t, "bin")
	appendTo(t, checkout, "projects/rocshmem/src/device/rocshmem_wrapper.cc",
		`__device__ const char * stamp = "/home/a/kiln/work/0/src/stamp";`)
	out := filepath.Join(t.TempDir(), "out")
	log := withoutSDMA(t, "-DLLVM_LLD=OFF", "--source", checkout, "-o", out).fail(t)
	assert.Contains(t, log, "lib/librocshmem_device_gfx950.bc holds the build path /home/a/kiln/work/0/src/")
}
