package e2e

import (
	"debug/pe"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

func openPE(t *testing.T, path string) *pe.File {
	t.Helper()
	file, err := pe.Open(path)
	require.NoError(t, err)
	t.Cleanup(func() { file.Close() })
	return file
}

func stackSize(t *testing.T, exe string) int {
	t.Helper()
	header, isPE64 := openPE(t, exe).OptionalHeader.(*pe.OptionalHeader64)
	require.True(t, isPE64)
	return int(header.SizeOfStackReserve)
}

func isStripped(t *testing.T, path string) bool {
	t.Helper()
	file := openPE(t, path)
	return len(file.Symbols) == 0 && file.Section(".debug_info") == nil
}

// withMinGW uses conda-forge's GCC, which adds a default manifest to each program, as MSYS2's does.
func withMinGW(c consumer) consumer {
	c.wrapper, c.cc = command{}, filepath.Join(devDir, "mingw-ucrt", "bin", "x86_64-w64-mingw32-gcc")
	return c
}

// treeThatOpensFiles builds a llama.cpp with the function of opens.cpp.
func treeThatOpensFiles(t *testing.T, flags ...string) string {
	t.Helper()
	source := smallLlama(t)
	appendTo(t, source, "src/llama.cpp", testkit.Read(t, testdata("consumers", "windows", "opens.cpp")))
	appendTo(t, source, "src/CMakeLists.txt", "\ntarget_compile_features(llama PRIVATE cxx_std_17)")
	tree, _ := kiln("build-llama", "--source", source).withArgs(forWindows...).withArgs(flags...).build(t)
	return tree
}

// runAmongFiles runs a program in a directory with files whose names are not ASCII.
func runAmongFiles(t *testing.T, tree string, args ...string) string {
	t.Helper()
	dir := testkit.Write(t, t.TempDir(), map[string]string{"запись.wav": "", "café.wav": ""})
	return cmd(wine(t, "LC_ALL=C.UTF-8", "WINEPATH="+filepath.Join(tree, "bin"))...).withArgs(args...).in(dir).run(t)
}

func checkPathsInAHostWithoutManifest(t *testing.T, tree string) {
	t.Helper()
	host := withMinGW(windowsConsumer(t, tree)).viaPkgConfig(t, testdata("consumers", "windows", "host.c"), "llama")
	assert.Contains(t, runAmongFiles(t, tree, host), "code page 1252: 6 6 0")
}

func TestHeavyWindowsDLLsTakeUTF8PathsAndTheirConsumersUTF8Arguments(t *testing.T) {
	t.Parallel()
	tree := treeThatOpensFiles(t, "--shared", "--programs", "llama-cli")
	checkPathsInAHostWithoutManifest(t, tree)
	cli, dll := filepath.Join(tree, "bin", "llama-cli.exe"), filepath.Join(tree, "bin", "llama.dll")
	assert.True(t, isStripped(t, cli))
	assert.True(t, isStripped(t, dll))
	assert.Equal(t, 8<<20, stackSize(t, cli))
	assert.Contains(t, testkit.Read(t, cli), ">UTF-8</activeCodePage>")
	assert.Nil(t, openPE(t, dll).Section(".rsrc"))

	source := testdata("consumers", "windows", "arguments.c")
	clang, gcc := windowsConsumer(t, tree), withMinGW(windowsConsumer(t, tree))
	dir := testkit.Write(t, t.TempDir(), map[string]string{
		"own.rc":  `1 24 "own.xml"`,
		"own.xml": `<assembly xmlns="urn:schemas-microsoft-com:asm.v1" manifestVersion="1.0"/>`,
	})
	flags := slices.Concat(gcc.pkgConfig(t, "--cflags", "--libs", "llama"),
		gcc.pkgConfig(t, "--variable=programflags", "llama"))
	cmd(gcc.cc, source, "-o", "flags.exe").withArgs(flags...).in(dir).run(t)
	for route, exe := range map[string]string{
		"clang, pkg-config": clang.viaPkgConfig(t, source, "llama"), "clang, CMake": clang.viaCMake(t, source, "llama"),
		"GCC, pkg-config": filepath.Join(dir, "flags.exe"), "GCC, CMake": gcc.viaCMake(t, source, "llama"),
	} {
		assert.Contains(t, runAmongFiles(t, tree, exe, "запись.wav"), "запись.wav opens 1, square 9", route)
		assert.Equal(t, 8<<20, stackSize(t, exe), route)
	}

	// A project's own manifest and stack size win.
	cmd("x86_64-w64-mingw32-windres", "own.rc", "own.o").in(dir).run(t)
	for _, c := range []consumer{clang, gcc} {
		c.options = append(slices.Clip(c.options),
			"-DCMAKE_EXE_LINKER_FLAGS=-Wl,--stack,33554432 "+filepath.Join(dir, "own.o"))
		exe := c.viaCMake(t, source, "llama")
		assert.Equal(t, 32<<20, stackSize(t, exe), c.cc)
		assert.NotContains(t, testkit.Read(t, exe), "activeCodePage", c.cc)
	}
}

func TestHeavyWindowsStaticLibrariesTakeUTF8Paths(t *testing.T) {
	t.Parallel()
	tree := treeThatOpensFiles(t, "--single-library", "all")
	checkPathsInAHostWithoutManifest(t, tree)
	assert.True(t, isStripped(t, filepath.Join(tree, "bin", "all.dll")))
}

func TestHeavyMSVCIsRefusedOnlyTheCXXLibrariesOfASharedTree(t *testing.T) {
	t.Parallel()
	source := smallLlama(t)
	appendTo(t, source, "ggml/include/ggml.h", "GGML_API size_t ggml_type_size(int type);")
	appendTo(t, source, "ggml/src/ggml.c", "size_t ggml_type_size(int type) { return 4; }")
	tree, _ := kiln("build-llama", "--source", source, "--shared", "--build-type", "debug").
		withArgs(forWindows...).build(t)
	assert.False(t, isStripped(t, filepath.Join(tree, "bin", "llama.dll")))
	build := t.TempDir()
	configureWithMSVC(tree, build).withArgs("-DLIBRARIES=kiln::mtmd").run(t)
	windowsToolchain().withArgs("cmake", "--build", build).run(t)
	assert.Equal(t, 8<<20, stackSize(t, filepath.Join(build, "consumer.exe")))
	for _, option := range []string{"-DLIBRARIES=kiln::llama-common", "-DCOMPONENTS=llama-common"} {
		assert.Regexp(t, `kiln::llama-common\s+is\s+a\s+static\s+C\+\+\s+library\s+for\s+MinGW`,
			configureWithMSVC(tree, build).withArgs("-DLIBRARIES=", option).fail(t))
	}
}

// checkWheelInPythonForWindows has conda-forge's Python install and load the wheel of a shared tree on real ggml.
// Python is not beside the DLLs, nor beside a plugin that needs a DLL of its own.
func checkWheelInPythonForWindows(t *testing.T, tree string) {
	t.Helper()
	dir := testkit.Write(t, t.TempDir(), map[string]string{
		"plugin/driver.c": `const char * greeting(void) { return "the plugin found its driver"; }`,
		"plugin/plugin.c": `#include <stdio.h>
			const char * greeting(void);
			int ggml_backend_score(void) { puts(greeting()); fflush(stdout); return 0; }`,
	})
	windowsToolchain().withArgs("sh", "-c", "$CC -shared driver.c -o driver.dll && "+
		"$CC -shared plugin.c driver.dll -o plugin.dll").in(filepath.Join(dir, "plugin")).run(t)
	kiln("package", tree, "--format", "wheel", "--name", "engines", "--version", "1.0", "-o", "dist").in(dir).run(t)

	python := windowsPython(t, filepath.Join(dir, "dist"), "engines", "GGML_BACKEND_PATH=Z:"+dir+"/plugin/plugin.dll")
	out := python.withArgs(testdata("consumers", "windows", "load.py")).run(t)
	assert.Contains(t, out, "back end CPU")
	assert.Contains(t, out, "the plugin found its driver")
}
