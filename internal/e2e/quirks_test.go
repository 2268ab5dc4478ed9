package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"dagger/kiln/internal/e2e/testkit"
)

// Each test here adds to a small fixture one quirk of a real engine that the rough fixtures do not have.

func TestLlamaCanIncludeAPrivateHeaderOfItsGGML(t *testing.T) {
	t.Parallel()
	flags := stackFlags(t, smallGGML(), "650")
	testkit.Write(t, flags[2], map[string]string{"ggml/src/ggml-ext.h": "#include \"ggml.h\"\n"})
	appendTo(t, flags[2], "src/llama.cpp", `#include "../src/ggml-ext.h"`)
	tree, _ := kiln(flags...).build(t)
	const want = "agree 1, header 128, library 128"
	consumer{tree: tree}.expect(t, want, testdata("consumers", "stack.cpp"), stackLibraries...)
}

func TestOnlyAReleaseTagDropsDevFromTheVersion(t *testing.T) {
	t.Parallel()
	sources := map[string]string{"llama": smallLlama(t), "whisper": fixture(t, smallGGML(), "whisper")}
	for engine, source := range sources {
		appendTo(t, source, "src/CMakeLists.txt", `string(TOUPPER `+engine+` prefix)
			option(${prefix}_BUILD_IS_DEV "" ON)
			target_compile_definitions(`+engine+` INTERFACE "SUFFIX=\"$<$<BOOL:${${prefix}_BUILD_IS_DEV}>:-dev>\"")`)
		testkit.Commit(t, source)
		testkit.Git(t, source, "tag", "v1.2.3")
		appendTo(t, source, "CMakeLists.txt", "# after the release")
		testkit.Commit(t, source)
		dir := testkit.Write(t, t.TempDir(), map[string]string{
			"main.c": "#include <stdio.h>\nint main(void) { puts(\"1.2.3\" SUFFIX); }",
		})
		for ref, want := range map[string]string{"v1.2.3": "1.2.3\n", "main": "1.2.3-dev\n"} {
			tree, _ := kiln("build-"+engine, "--repo", source, "--ref", ref).build(t)
			c := consumer{tree: tree}
			assert.Equal(t, want, c.run(t, c.viaPkgConfig(t, filepath.Join(dir, "main.c"), engine)), engine)
		}
	}
}

func TestGGMLPackageLooksForThreads(t *testing.T) {
	t.Parallel()
	tree, _ := kiln("build-ggml", "--source", smallGGML()).build(t)
	c := consumer{tree: tree}
	c.run(t, filepath.Join(c.cmake(t, testkit.Write(t, t.TempDir(), map[string]string{
		"main.cpp": "#include <thread>\nint main() { std::thread([] {}).join(); }\n",
		"CMakeLists.txt": `cmake_minimum_required(VERSION 3.19)
			project(app CXX)
			find_package(ggml REQUIRED)
			add_executable(app main.cpp)
			target_link_libraries(app ggml::ggml Threads::Threads)`,
	})), "app"))
}

func TestProgramLinksLibrariesThatLaterGlibcMergedIntoLibc(t *testing.T) {
	t.Parallel()
	source := sdSource(t, "650", smallGGML())
	appendTo(t, source, "examples/cli.cpp", `#include <dlfcn.h>
		#include <sys/mman.h>
		#include <thread>
		int started = (std::thread([] {
			printf("%d %d ", dlopen(nullptr, RTLD_NOW) != nullptr, shm_unlink(""));
		}).join(), 0);`)
	tree, _ := kiln("build-stable-diffusion", "--source", source, "--programs", "sd-cli", "--shared").build(t)
	assert.Contains(t, runIsolated(t, tree, "sd-cli"), "1 -1 sd unknown")
}

func TestDuplicateCSymbolStaysPublicInTheEngineThatDeclaresIt(t *testing.T) {
	t.Parallel()
	flags := stackFlags(t, smallGGML(), "650")
	appendTo(t, flags[2], "tools/mtmd/mtmd.cpp", "int vendored_lock = 1;\nint mtmd_lock() { return vendored_lock; }")
	appendTo(t, flags[4], "examples/common.cpp", "int vendored_lock = 2;")
	appendTo(t, flags[4], "examples/common.h", "extern int vendored_lock;")
	tree, log := kiln(flags...).build(t)
	assert.NotContains(t, log, "[tree] warning")
	dir := testkit.Write(t, t.TempDir(), map[string]string{"main.cpp": `#include <whisper.cpp/examples/common.h>
		#include <cstdio>
		int mtmd_lock();
		int main() { std::printf("%d %d %s", mtmd_lock(), vendored_lock, trim("")); }`})
	consumer{tree: tree}.expect(t, "1 2 trimmed by whisper", filepath.Join(dir, "main.cpp"), "mtmd", "whisper-common")
}

func TestHeavyVendoredSymbolsDoNotStopLinkTimeOptimization(t *testing.T) {
	t.Parallel()
	source := smallLlama(t)
	appendTo(t, source, "tools/mtmd/mtmd.cpp", `extern "C" int stbi_load() { return 0; }`)
	appendTo(t, source, "tools/mtmd/CMakeLists.txt", "target_compile_options(mtmd PRIVATE -flto)")
	// The build-paths check is waived because GCC's intermediate code contains the build directory.
	for _, flags := range [][]string{
		{"--platform", "darwin/arm64"},
		{"--toolchain", "system", "--waive", "build-paths"},
	} {
		_, log := kiln(append([]string{"build-llama", "--source", source}, flags...)...).build(t)
		assert.Regexp(t, `warning: llama.cpp keeps names such as _?stbi_load.*without link-time optimization`, log)
	}
}

func TestLicenceInASourceSubdirectoryIsShipped(t *testing.T) {
	t.Parallel()
	const licence = "src/core/cuda/sageattention/LICENSE"
	source := testkit.Write(t, sdSource(t, "650", smallGGML()), map[string]string{
		licence: "Licence text of a kernel.\n",
	})
	tree, _ := kiln("build-stable-diffusion", "--source", source).build(t)
	staged := testkit.Read(t, tree, "share/licenses/stable-diffusion.cpp", licence)
	assert.Equal(t, testkit.Read(t, source, licence), staged)
	assert.Contains(t, testkit.Read(t, tree, "share/kiln/sbom.cdx.json"), `"name": "sageattention"`)
}
