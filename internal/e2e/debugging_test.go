package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/sys/files"
)

func TestHeavySanitizerFindsAnEnginesBugThroughThePackages(t *testing.T) {
	t.Parallel()
	source := smallLlama(t)
	appendTo(t, source, "src/llama.cpp", `extern "C" LLAMA_API int llama_bug(int i) { return (new int[1])[i]; }`)
	// The sanitizers record where the toolchain's inline code and constants come from.
	appendTo(t, source, "src/llama.cpp", `#include <iostream>
		#include <vector>
		void llama_grow(std::vector<int> & numbers) { numbers.push_back(1); }`)
	// As in ggml's hbm.cpp, nothing is left after the preprocessor.
	testkit.Write(t, source, map[string]string{"src/empty.cpp": ""})
	appendTo(t, source, "src/CMakeLists.txt", "target_sources(llama PRIVATE empty.cpp)")
	main := filepath.Join(testkit.Write(t, t.TempDir(), map[string]string{
		"main.c": "int llama_bug(int);\nint main(int argc, char ** argv) { return llama_bug(argc); }\n",
	}), "main.c")
	for _, flags := range [][]string{
		{"--sanitize", "address,undefined", "--programs", "llama-cli"},
		{"--sanitize", "address", "--shared"},
		{"--cmake-args", "-DCMAKE_CXX_FLAGS=-fsanitize=address -DCMAKE_C_FLAGS=-fsanitize=address"},
	} {
		tree, _ := kiln("build-llama", "--source", source, "--build-type", "debug").withArgs(flags...).build(t)
		c := consumer{tree: tree}
		for _, exe := range []string{c.viaPkgConfig(t, main, "llama"), c.viaCMake(t, main, "llama")} {
			report := cmd(exe).with("LD_LIBRARY_PATH=" + filepath.Join(tree, "lib")).fail(t)
			assert.Regexp(t, `heap-buffer-overflow(?s:.*) in llama_bug src/llama.cpp:\d+`, report, flags)
		}
		if slices.Contains(flags, "--programs") {
			assert.FileExists(t, filepath.Join(tree, "lib", "runtime", "libasan.so.8"))
		}
	}
}

func TestHeavyDebugBuildNamesFilesFromTheTopOfTheCheckout(t *testing.T) {
	t.Parallel()
	source := smallLlama(t)
	build := kiln("build-llama", "--source", source, "--programs", "llama-cli", "--build-type", "RelWithDebInfo")
	tree, _ := build.build(t)
	checkTree(t, tree)
	for function, file := range map[string]string{"llama_square": "src/llama.cpp", "ggml_mul": "ggml/src/ggml.c"} {
		out := cmd("gdb", "-nx", "-batch", "-ex", "list "+function, "-ex", "info source",
			filepath.Join(tree, "bin", "llama-cli")).in(source).run(t)
		assert.Contains(t, out, "Located in "+filepath.Join(source, file))
	}

	tree, _ = build.withArgs("--platform", "darwin/arm64", "--shared").build(t)
	checkTree(t, tree)
	for name, want := range map[string][2]string{
		"bin/llama-cli":            {"main", "tools/server/main.cpp"},
		"lib/libllama.0.0.0.dylib": {"llama_square", "src/llama.cpp"},
	} {
		out := macConsumer(tree).command("llvm-dwarfdump", "--name", want[0], filepath.Join(tree, name+".dSYM")).run(t)
		assert.Regexp(t, `DW_AT_decl_file\s+\("(\./)?`+want[1], out)
	}
}

func TestHeavyKeptWorkRepeatsAFailedCompileOnTheUsersOwnFile(t *testing.T) {
	t.Parallel()
	source, out := smallLlama(t), filepath.Join(t.TempDir(), "out")
	appendTo(t, source, "src/llama.cpp", "int broken = undeclared;")
	file, build := filepath.Join(source, "src", "llama.cpp"), kiln("build-llama", "--source", source, "-o", out)
	log := build.withArgs("--keep-work").fail(t)
	assert.Contains(t, finalError(t, log), "error: "+file+":")
	assert.Contains(t, log, "[llama] "+file+":")

	match := regexp.MustCompile(`(?m)^kept +(.*)$`).FindStringSubmatch(log)
	require.NotNil(t, match, log)
	defer os.RemoveAll(match[1])
	commands, err := files.ReadJSON[[]cmake.CompileCommand](filepath.Join(match[1], cmake.CompileCommandsFile))
	require.NoError(t, err)
	compile := func(path string) command {
		i := slices.IndexFunc(commands, func(c cmake.CompileCommand) bool { return c.File == path })
		require.GreaterOrEqual(t, i, 0, path)
		return cmd(commands[i].Arguments...).in(commands[i].Directory)
	}
	assert.Contains(t, compile(file).fail(t), "undeclared")
	compile(filepath.Join(source, "ggml", "src", "ggml.c")).run(t)
	testkit.Write(t, source, map[string]string{"src/llama.cpp": testkit.Read(t, smallLlama(t), "src/llama.cpp")})
	compile(file).run(t)

	build.run(t)
	without := readManifest(t, out)
	assert.Contains(t, build.withArgs("--keep-work").run(t), match[0], "the build is not skipped as up to date")
	assert.Equal(t, without, readManifest(t, out))
}
