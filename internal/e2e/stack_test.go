package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

var stackLibraries = []string{"llama-common", "whisper-common", "stable-diffusion"}

// stackFlags returns a build-stack command line with three fixtures. The ggml copies of whisper.cpp and
// stable-diffusion.cpp fail to compile, because a stack must use only llama.cpp's ggml.
func stackFlags(t testing.TB, ggml, sdVersion string) []string {
	t.Helper()
	unusable := testkit.Write(t, t.TempDir(), map[string]string{
		"CMakeLists.txt": `message(FATAL_ERROR "a second ggml")`, "src/ggml-impl.h": "#error a second ggml\n",
	})
	return []string{
		"build-stack", "--llama-source", llamaSource(t, "2026", ggml),
		"--whisper-source", fixture(t, unusable, "whisper"), "--sd-source", sdSource(t, sdVersion, unusable),
	}
}

func sdSource(t testing.TB, version, ggml string) string {
	t.Helper()
	return fixture(t, ggml, "sd/base", "sd/"+version)
}

// stackCase is a build of the three fixtures, and the GGML_MAX_NAME that they must agree on.
type stackCase struct {
	name, ggml, sd string
	length         int
	flags          []string
}

func TestOneProgramLinksAllThreeEnginesOnOneGGML(t *testing.T) {
	checkStackConsumer(t, []stackCase{
		{"static 160", smallGGML(), "883", 160, nil},
		{"shared 128", smallGGML(), "650", 128, []string{"--shared"}},
	})
}

func checkStackConsumer(t *testing.T, cases []stackCase) {
	t.Helper()
	t.Parallel()
	for _, test := range cases {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			tree, log := kiln(append(stackFlags(t, test.ggml, test.sd), test.flags...)...).build(t)
			assert.Equal(t, 1, countMatches(`\[ggml\] built in`, log))
			checkTree(t, tree)
			assert.Equal(t, test.length, readManifest(t, tree).GGMLMaxName)
			c := consumer{tree: tree}
			c.checkComplete(t)
			checkOneGGML(t, tree)

			want := fmt.Sprintf("agree 1, header %[1]d, library %[1]d, result 48\n", test.length) +
				"trimmed by whisper, sd unknown unknown"
			source := testdata("consumers", "stack.cpp")
			c.expect(t, want, source, stackLibraries...)

			exe := filepath.Join(t.TempDir(), "misled")
			flags := c.pkgConfig(t, append(stackLibraries, "--cflags", "--libs")...)
			cmd("/usr/bin/g++", "-DGGML_MAX_NAME=64", source, "-o", exe).withArgs(flags...).run(t)
			assert.Contains(t, c.run(t, exe), want, "the user's own length is overruled")
		})
	}
}

var strongGGMLSymbol = regexp.MustCompile(`(?m) [TDBR] (ggml_\w+|gguf_\w+)$`)

// checkOneGGML checks that each strong ggml symbol is defined once in the whole tree, in a ggml library.
func checkOneGGML(t *testing.T, tree string) {
	t.Helper()
	owners := map[string][]string{}
	for _, name := range testkit.List(t, filepath.Join(tree, "lib")) {
		extension := filepath.Ext(name)
		if extension != ".a" && extension != ".so" || filepath.Dir(name) == "link" {
			continue
		}
		symbols := cmd("nm", "--defined-only", "--extern-only", filepath.Join(tree, "lib", name)).run(t)
		for _, match := range strongGGMLSymbol.FindAllStringSubmatch(symbols, -1) {
			owners[match[1]] = append(owners[match[1]], name)
		}
	}
	require.Contains(t, owners, "ggml_init")
	for symbol, libraries := range owners {
		assert.Regexp(t, `^libggml\S*$`, strings.Join(libraries, " "), symbol)
	}
}

func TestUnresolvableSymbolConflictIsReported(t *testing.T) {
	t.Parallel()
	flags := stackFlags(t, smallGGML(), "650")
	appendTo(t, flags[4], "examples/common.cpp", "float common_fourth_power(float) { return 0; }")
	_, log := kiln(flags...).build(t)
	assert.Contains(t, log, "warning: libllama-common.a and libwhisper-common.a both define _Z19common_fourth_powerf")
	assert.Equal(t, 1, countMatches("both define", log))
}

func TestHeavyNameLengthReachesCUDACode(t *testing.T) {
	t.Parallel()
	tree, _ := kiln(append(stackFlags(t, smallGGML(), "883"), "--cuda", "--gpu-archs", "80")...).build(t)
	c := consumer{tree: tree, cuda: cudaToolkit(t, "12")}
	out := c.run(t, c.viaPkgConfig(t, testdata("consumers", "stack.cpp"), stackLibraries...))
	assert.Contains(t, out, "agree 1, header 160, library 160")
	assert.Contains(t, out, "cuda sees names of 160 bytes")
}

func TestEnginesPicksASubsetOnLlamasGGML(t *testing.T) {
	t.Parallel()
	flags := stackFlags(t, smallGGML(), "650")
	tree, _ := kiln(append(flags[:5:5], "--engines", "whisper")...).build(t)
	libraries := consumer{tree: tree}.libraries(t)
	assert.Equal(t, []string{"ggml", "ggml-base", "ggml-cpu", "whisper", "whisper-common"}, libraries)
	assert.Equal(t, 64, readManifest(t, tree).GGMLMaxName)
}

func TestWhisperAlone(t *testing.T) {
	t.Parallel()
	source := fixture(t, smallGGML(), "whisper")
	appendTo(t, source, "src/CMakeLists.txt",
		"add_library(parakeet whisper.cpp)\ntarget_link_libraries(parakeet PUBLIC whisper)")
	tree, _ := kiln("build-whisper", "--source", source, "--programs", "whisper-cli").build(t)
	c := consumer{tree: tree}
	assert.Subset(t, c.libraries(t), []string{"whisper", "whisper-common", "parakeet"})
	assert.Equal(t, []string{"1.8.4"}, c.pkgConfig(t, "--modversion", "whisper"))
	assert.Equal(t, "whisper agrees: 1\n", runIsolated(t, tree, "whisper-cli"))
	assert.NoDirExists(t, filepath.Join(source, "bindings"))
}

// forkedGGML returns the small ggml plus a function that only stable-diffusion.cpp's fork of ggml has.
func forkedGGML(t *testing.T) string {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(smallGGML())))
	appendTo(t, dir, "include/ggml.h", "static inline void ggml_mul_mat_i8_tensorwise(void) {}")
	return dir
}

func TestVersionThatNeedsItsForkIsRefusedForAStackAndBuildsAlone(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	source := sdSource(t, "650", forkedGGML(t))
	appendTo(t, source, "src/ggml_extend.h", "auto sd_int8_product = ggml_mul_mat_i8_tensorwise;")

	log := kiln("build-stack", "--engines", "sd", "--llama-source", smallLlama(t), "--sd-source", source,
		"-o", t.TempDir()).fail(t)
	const want = `needs its own fork of ggml.*master-883 or later; or build it alone, with build-stable-diffusion`
	assert.Regexp(t, want, log)
	assert.NotContains(t, log, "[ggml]")

	tree, _ := kiln("build-stable-diffusion", "--source", source, "--programs", "sd-cli").build(t)
	assert.Equal(t, "sd unknown unknown, names of 127\n", runIsolated(t, tree, "sd-cli"))
}

func TestStableDiffusionFetchesOnlyTheSubmodulesThatItsOptionsNeed(t *testing.T) {
	t.Parallel()
	source, modules := sdSource(t, "883", forkedGGML(t)), ""
	testkit.Write(t, source, map[string]string{"examples/server/frontend/package.json": "{}"})
	for _, dir := range []string{"ggml", "thirdparty/libwebp", "thirdparty/libwebm", "examples/server/frontend"} {
		testkit.Commit(t, filepath.Join(source, dir))
		modules += fmt.Sprintf("[submodule %q]\npath = %[1]s\nurl = ./%[1]s\n", dir)
	}
	head := testkit.Commit(t, testkit.Write(t, source, map[string]string{".gitmodules": modules}))
	testkit.Git(t, source, "tag", "master-883-test")
	build := func(flags ...string) (tree string, submodules []string) {
		tree, _ = kiln("build-stable-diffusion", "--repo", source, "--ref", "master-883-test", "--programs", "sd-cli").
			withArgs(flags...).build(t)
		for _, submodule := range readManifest(t, tree).Sources[0].Submodules {
			submodules = append(submodules, submodule.Name)
		}
		return tree, submodules
	}

	tree, submodules := build()
	assert.Equal(t, []string{"ggml"}, submodules)
	assert.Equal(t, "sd master-883-test "+head[:7]+", names of 159\n", runIsolated(t, tree, "sd-cli"))
	assert.NotContains(t, consumer{tree: tree}.pkgConfig(t, "--cflags", "stable-diffusion"), "-DSD_USE_UPSTREAM_GGML")

	tree, submodules = build("--webm")
	assert.Equal(t, []string{"ggml", "thirdparty/libwebm", "thirdparty/libwebp"}, submodules)
	assert.Contains(t, runIsolated(t, tree, "sd-cli"), "webp 1, webm 1")
	assert.FileExists(t, filepath.Join(tree, "share/licenses/stable-diffusion.cpp/thirdparty/libwebp/COPYING"))
	c := consumer{tree: tree}
	c.checkComplete(t)
	program := testkit.Write(t, t.TempDir(), map[string]string{
		"main.cpp": "#define SD_USE_WEBP\n#define SD_USE_WEBM\n" + testkit.Read(t, source, "examples/cli.cpp"),
	})
	c.expect(t, "webp 1, webm 1", filepath.Join(program, "main.cpp"), "stable-diffusion", "webpmux", "webm")
}

func TestEnginesBuildSideBySideWithinTheJobCount(t *testing.T) {
	t.Parallel()
	// A wrapper script logs the start and end of each compile. The first compile waits until another engine compiles.
	dir := t.TempDir()
	compiler := filepath.Join(dir, "c++")
	script := `#!/bin/sh
case "$*" in *"-c "*../../src/[lws]*)
  echo "+ $PWD" >>"$0.log"
  trap 'echo "- $PWD" >>"$0.log"' EXIT
  if mkdir "$0.first" 2>/dev/null; then
    for _ in $(seq 600); do grep -qvF "$PWD" "$0.log" && break; sleep 0.1; done
  fi
  sleep 0.1
esac
/usr/bin/c++ "$@"
`
	require.NoError(t, os.WriteFile(compiler, []byte(script), 0o755))
	cacheEnv, _ := newCache(t)
	flags := []string{"--jobs", "2", "--toolchain", "system", "--cmake-args", "-DCMAKE_CXX_COMPILER=" + compiler}
	kiln(stackFlags(t, smallGGML(), "650")...).withArgs(flags...).with(cacheEnv).build(t)

	var running []string
	most, mixed := 0, false
	for line := range strings.Lines(testkit.Read(t, compiler+".log")) {
		engine := line[2:]
		if line[0] == '+' {
			mixed = mixed || slices.ContainsFunc(running, func(other string) bool { return other != engine })
			running = append(running, engine)
		} else {
			i := slices.Index(running, engine)
			running = slices.Delete(running, i, i+1)
		}
		most = max(most, len(running))
	}
	assert.Equal(t, 2, most)
	assert.True(t, mixed, "two engines compiled at the same time")
}
