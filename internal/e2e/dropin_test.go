package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

func TestHeavyProjectForUpstreamsInstallBuildsOnATree(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"--shared=false", "--shared"} {
		tree, _ := kiln(stackFlags(t, smallGGML(), "650")...).
			withArgs(kind, "--llama-version", "9000", "--sd-version", "master-650-1ceb5bd").build(t)
		c := consumer{tree: tree}
		project := testdata("consumers", "upstream")
		out := c.run(t, filepath.Join(c.cmake(t, project), "app"))
		assert.Equal(t, "llama 0.0.9000 9000, whisper 1.8.4, sd master-650-1ceb5bd, ggml ggml-cpu: 9\n", out)

		for _, version := range []string{"1.9", "2", "1.0...<1.8.4", "1.0...1.8.3"} {
			log := cmd("/usr/bin/cmake", "-S", project, "-B", t.TempDir(), "-DCMAKE_PREFIX_PATH="+tree,
				"-DWHISPER_WANTED="+version).fail(t)
			assert.Contains(t, log, "version: 1.8.4", version)
		}
	}
}

func TestHeavyGGMLPackageSetsEveryVariableOfUpstreamsPackage(t *testing.T) {
	t.Parallel()
	source, upstream := realGGML(t, "1.1.1"), t.TempDir()
	tree, _ := kiln("build-ggml", "--source", source).build(t)
	kiln("toolchain", "--", "cmake", "-S", source, "-B", upstream, "-G", "Ninja", "-DGGML_NATIVE=OFF", "-DGIT_EXE=OFF",
		"-DGGML_CCACHE=OFF", "-DBUILD_SHARED_LIBS=OFF", "-DGGML_BUILD_TESTS=OFF", "-DGGML_BUILD_EXAMPLES=OFF").run(t)
	theirs := setVariables(testkit.Read(t, upstream, "ggml-config.cmake"))
	require.Greater(t, len(theirs), 100)
	ours := setVariables(testkit.Read(t, tree, "lib/cmake/ggml/ggml-config.cmake"))
	assert.Subset(t, ours, theirs)
}

// This machine has git, and Dagger's containers have none.
func TestHeavyTheBuildersGitLeavesNoTraceInGGML(t *testing.T) {
	t.Parallel()
	tree, _ := kiln("build-ggml", "--source", realGGML(t, "1.1.1"), "--cmake-args=-DGGML_BUILD_COMMIT=abc1234").build(t)
	assert.NotContains(t, testkit.Read(t, tree, "lib/cmake/ggml/ggml-config.cmake"), "GGML_GIT_DIRTY")
	source := testkit.Write(t, t.TempDir(), map[string]string{
		"commit.c": "#include <stdio.h>\n#include <ggml.h>\nint main(void) { puts(ggml_commit()); }\n",
	})
	consumer{tree: tree}.expect(t, "abc1234", filepath.Join(source, "commit.c"), "ggml")
}

// setVariables lists the variables that a package sets unconditionally.
func setVariables(text string) []string {
	var names []string
	for _, match := range regexp.MustCompile(`(?m)^set\((GGML_\w+) `).FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}

func TestHeavyConsumersLinkOptionsHold(t *testing.T) {
	t.Parallel()
	tree, _ := kiln("build-llama", "--source", llamaOnRealGGML(t)).build(t)
	c, source := consumer{tree: tree}, testdata("consumers", "llama.c")
	link := func(flags []string, compiler ...string) (needs string) {
		exe := filepath.Join(t.TempDir(), "app")
		cmd(compiler...).withArgs(source, "-o", exe).withArgs(flags...).run(t)
		assert.Contains(t, c.run(t, exe), "square 9", compiler)
		return cmd("readelf", "--dynamic", exe).run(t)
	}
	flags := c.pkgConfig(t, "--cflags", "--libs", "llama")
	for _, linker := range []string{"bfd", "gold", "lld", "mold"} {
		assert.Contains(t, link(flags, "/usr/bin/gcc", "-fuse-ld="+linker), "libstdc++.so")
	}
	assert.NotContains(t, link(flags, "/usr/bin/gcc", "-static"), "NEEDED")

	flags = c.pkgConfig(t, "--define-variable=cxxlib=", "--cflags", "--libs", "llama")
	assert.NotContains(t, link(flags, "/usr/bin/g++", "-static-libstdc++"), "libstdc++")

	c.options = []string{"-DCMAKE_EXE_LINKER_FLAGS=-static-libstdc++"}
	exe := c.viaCMake(t, testdata("consumers", "devices.cpp"), "ggml")
	assert.Contains(t, c.run(t, exe), "CPU computes 256")
	assert.NotContains(t, cmd("readelf", "--dynamic", exe).run(t), "libstdc++")
}

func TestHeavyTwoBindingsShareAProcessAndSurviveUnloading(t *testing.T) {
	t.Parallel()
	tree, _ := kiln("build-llama", "--source", llamaOnRealGGML(t)).build(t)
	c, dir := consumer{tree: tree}, t.TempDir()
	first, second := filepath.Join(dir, "first.so"), filepath.Join(dir, "second.so")
	for _, binding := range []string{first, second} {
		cmd("/usr/bin/gcc", "-shared", "-fPIC", testdata("consumers", "binding.c"), "-o", binding).
			withArgs(c.pkgConfig(t, "--cflags", "--libs", "llama")...).run(t)
		assert.NotRegexp(t, `ggml|gguf|llama`, cmd("nm", "--dynamic", "--defined-only", binding).run(t))
	}
	host := filepath.Join(dir, "host")
	cmd("/usr/bin/g++", testdata("consumers", "host.cpp"), "-o", host).run(t)
	// The host ends in std::terminate, whose handler is ggml's.
	out, err := cmd(host, first, second).exec(t).CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(out), "9 9 9 9, 2 copies of ggml\n")
	assert.Contains(t, string(out), "terminate called after throwing an instance of 'int'")
}

func TestHeavyVisibleSymbolOfGGMLIsHiddenOrFailsTheAudit(t *testing.T) {
	t.Parallel()
	source := smallLlama(t)
	appendTo(t, source, "ggml/src/ggml.c", `__attribute__((visibility("default"))) void ggml_leak(void) {}`)
	build := kiln("build-llama", "--source", source)
	build.build(t)
	build = build.withArgs("--platform", "darwin/arm64")
	tree, _ := build.build(t)
	symbols := macConsumer(tree).command("llvm-nm", "-m", filepath.Join(tree, "lib", "libggml-base.a")).run(t)
	assert.Contains(t, symbols, "private external _ggml_leak")

	// kiln cannot edit the symbols of bitcode.
	appendTo(t, source, "ggml/src/CMakeLists.txt", "target_compile_options(ggml-base PRIVATE -flto)")
	assert.Contains(t, build.withArgs("-o", t.TempDir()).fail(t), "as a binding: it exports ggml_leak")
}

func TestHeavyDefaultVisibilityLetsAConsumerExportTheArchives(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{
		"--visibility=default",
		"--cmake-args=-DCMAKE_C_VISIBILITY_PRESET=default -DCMAKE_CXX_VISIBILITY_PRESET=default",
	} {
		tree, _ := kiln("build-llama", "--source", smallLlama(t), flag).build(t)
		library := filepath.Join(t.TempDir(), "all.so")
		cmd("/usr/bin/gcc", "-shared", "-o", library,
			"-Wl,--whole-archive", filepath.Join(tree, "lib", "libllama.a"), "-Wl,--no-whole-archive").
			withArgs(consumer{tree: tree}.pkgConfig(t, "--libs", "ggml")...).run(t)
		exports := cmd("nm", "--dynamic", "--defined-only", library).run(t)
		assert.Contains(t, exports, " T llama_square\n", flag)
		assert.Contains(t, exports, " T ggml_init\n", flag)
	}
}

func TestHeavySingleLibraryExportsTheCAPIAndNothingElse(t *testing.T) {
	t.Parallel()
	build := kiln(stackFlags(t, smallGGML(), "883")...).withArgs("--single-library", "engines")
	check := func(symbols string) {
		for _, name := range []string{"ggml_init", "llama_square", "mtmd_area", "whisper_tensor_size"} {
			assert.Contains(t, symbols, name+"\n")
		}
		assert.Equal(t, countMatches(`\n`, symbols), countMatches(` T _?(ggml|llama|mtmd|whisper|sd)_\w+\n`, symbols),
			symbols)
		assert.NotContains(t, symbols, "ggml_vec_kernel")
	}
	tree, _ := build.build(t)
	checkTree(t, tree)
	library, exe := filepath.Join(tree, "lib", "libengines.so"), filepath.Join(t.TempDir(), "app")
	check(cmd("nm", "--dynamic", "--defined-only", library).run(t))
	checkRunPath(t, library)
	cmd("/usr/bin/gcc", testdata("consumers", "llama.c"), "-I"+filepath.Join(tree, "include"), library, "-o", exe).
		run(t)
	assert.Contains(t, consumer{tree: tree}.run(t, exe), "square 9")

	tree, _ = build.withArgs("--platform", "darwin/arm64").build(t)
	library = filepath.Join(tree, "lib", "libengines.dylib")
	check(macConsumer(tree).command("llvm-nm", "--extern-only", "--defined-only", library).run(t))
}

func TestHeavyTreeWithoutPluginsLoadsOnlyWhatItIsGiven(t *testing.T) {
	t.Parallel()
	dir := testkit.Write(t, t.TempDir(), map[string]string{
		"main.c":   "#include <ggml-backend.h>\nint main(void) { ggml_backend_load_all(); }\n",
		"plugin.c": "#include <stdio.h>\n__attribute__((constructor)) static void f(void) { puts(\"opened\"); }\n",
	})
	addPlugin := func(to string) {
		cmd("/usr/bin/gcc", "-shared", "-fPIC", "plugin.c", "-o", filepath.Join(to, "libggml-vulkan.so")).in(dir).run(t)
	}
	for _, build := range []command{
		kiln("build-ggml", "--source", realGGML(t, "0.17.0")),
		kiln("build-ggml", "--source", realGGML(t, "1.1.1"), "--shared", unoptimized),
	} {
		tree, _ := build.build(t)
		c, lib := consumer{tree: tree}, filepath.Join(tree, "lib")
		exe := c.viaPkgConfig(t, filepath.Join(dir, "main.c"), "ggml")
		run := cmd(exe).with("LD_LIBRARY_PATH=" + lib).in(dir)
		addPlugin(dir)
		addPlugin(filepath.Dir(exe))
		assert.NotContains(t, run.run(t), "opened")
		assert.Contains(t, run.with("GGML_BACKEND_PATH="+filepath.Join(dir, "libggml-vulkan.so")).run(t), "opened")
		addPlugin(lib)
		assert.NotContains(t, run.run(t), "opened", "an earlier tree could have left that name")
		cmd("cp", "libggml-vulkan.so", "libggml-vulkan-mine.so").in(lib).run(t)
		assert.Equal(t, readManifest(t, tree).Request.Shared, strings.Contains(run.run(t), "opened"))
		testkit.Write(t, lib, map[string]string{"libggml-base-mine.so": ""})
		assert.NotContains(t, run.run(t), "opened", "it is a plugin of a tree with that suffix")
	}
}

func TestHeavyLinkTimeOptimizationGivesArchivesThatAnyCompilerLinks(t *testing.T) {
	t.Parallel()
	for _, options := range []string{
		"-DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON", "-DCMAKE_C_FLAGS=-flto -DCMAKE_CXX_FLAGS=-flto",
	} {
		tree, _ := kiln("build-llama", "--source", smallLlama(t), "--programs", "llama-cli", "--cmake-args", options).
			build(t)
		checkTree(t, tree)
		assert.Contains(t, runIsolated(t, tree, "llama-cli"), "20, 1 back ends")
		assert.NotContains(t, testkit.Read(t, tree, "lib/libllama.a"), ".gnu.lto_")
		c := consumer{tree: tree, options: []string{"-DCMAKE_C_FLAGS=-fno-lto"}}
		c.expect(t, "square 9", testdata("consumers", "llama.c"), "llama")
	}
}

func TestHeavyPublicHeaderInASubdirectoryIsStaged(t *testing.T) {
	t.Parallel()
	source := testkit.Write(t, smallLlama(t), map[string]string{"tools/mtmd/ane/ane.h": "#define ANE 1\n"})
	appendTo(t, source, "tools/mtmd/CMakeLists.txt",
		`set_target_properties(mtmd PROPERTIES PUBLIC_HEADER "mtmd.h;ane/ane.h")`)
	tree, _ := kiln("build-llama", "--source", source).build(t)
	header, err := os.ReadFile(filepath.Join(tree, "include", "ane.h"))
	require.NoError(t, err)
	assert.Equal(t, "#define ANE 1\n", string(header))
}
