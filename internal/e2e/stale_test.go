package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/e2e/testkit"
)

func TestHeavyNewHeaderReachesGGMLAndTheEngine(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	source, out := smallLlama(t), filepath.Join(t.TempDir(), "out")
	appendTo(t, source, "ggml/src/ggml.c", "const char * in_ggml ="+probe)
	appendTo(t, source, "src/llama.cpp", "const char * in_llama ="+probe)
	for _, step := range []struct{ header, library string }{
		{"ggml/include/first.h", "libggml-base.a"}, // appears
		{"ggml/src/first.h", "libggml-base.a"},     // shadows
		{"src/first.h", "libllama.a"},
		{"include/second.h", "libllama.a"},
	} {
		mark := "the mark of " + step.header
		testkit.Write(t, source, map[string]string{step.header: `"` + mark + `"`})
		kiln("build-llama", "--source", source, "-o", out).run(t)
		assert.Equal(t, 1, strings.Count(testkit.Read(t, out, "lib", step.library), mark), mark)
	}
}

func TestEditOfAFileThatAnOptionNamesReachesTheOutput(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	source, out, mine := overlay(t, "ggml-small"), filepath.Join(t.TempDir(), "out"), t.TempDir()
	appendTo(t, source, "src/ggml.c", "const char * probe ="+probe)
	flags := "-DCMAKE_C_FLAGS='-include " + mine + "/mine.h -I" + mine + "'"
	for _, edit := range []struct{ name, text, want string }{
		{"mine.h", `#define OPTION "old mark"`, "old mark"},
		{"mine.h", `#define OPTION "new mark"`, "new mark"},
		{"second.h", `"added mark"`, "added mark"},
	} {
		testkit.Write(t, mine, map[string]string{edit.name: edit.text})
		kiln("build-ggml", "--source", source, "--cmake-args", flags, "-o", out).run(t)
		assert.Equal(t, 1, strings.Count(testkit.Read(t, out, "lib", "libggml-base.a"), edit.want), edit.want)
	}
}

func TestCompilerBehindAWrapperIsInTheKey(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	s, bin := newSandbox(t), t.TempDir()
	appendTo(t, s.source, "src/ggml.c", "const char * probe = RELEASE;")
	script := func(name, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\nexec "+text+` "$@"`), 0o755))
	}
	script("wrapper", filepath.Join(bin, "compiler"))
	for _, release := range []string{"release-1", "release-2"} {
		script("compiler", `gcc '-DRELEASE="`+release+`"'`)
		s.buildSource("--cmake-args", "-DCMAKE_C_COMPILER="+filepath.Join(bin, "wrapper")).run(t)
		assert.Equal(t, 1, strings.Count(testkit.Read(t, s.out, "lib", "libggml-base.a"), release))
	}
}

func TestNativeObjectsOfAnotherCPUAreNotUsed(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	s := newSandbox(t)
	appendTo(t, s.source, "src/CMakeLists.txt", "target_compile_options(ggml-cpu PRIVATE -march=native)")
	build := s.buildSource("--cpu", "native")
	build.run(t)
	assert.Contains(t, build.run(t), "C 2/2, C++ 1/1")

	cpuinfo := "model : 0\n" + testkit.Read(t, "/proc/cpuinfo")
	other := testkit.Write(t, t.TempDir(), map[string]string{"cpuinfo": cpuinfo})
	const script = `mount --bind "$0/cpuinfo" /proc/cpuinfo && exec "$@"`
	build = build.under("unshare", "--map-root-user", "--mount", "sh", "-c", script, other)
	assert.Contains(t, build.run(t), "C 1/2, C++ 1/1")
}

func TestReproduceWithNoCacheRecompilesEveryObject(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	s := newSandbox(t)
	entries := func() (names []string) {
		found, err := ccache.Store(s.cache.Ccache()).Entries()
		require.NoError(t, err)
		for _, entry := range found {
			names = append(names, entry.Name)
		}
		return names
	}
	s.buildSource().run(t)
	before := entries()
	again := []string{"reproduce", s.out, "--source", s.source, "--yes"}
	assert.Contains(t, s.kiln(again...).run(t), "C 2/2, C++ 1/1")
	log := s.kiln(append(again, "--no-cache")...).run(t)
	assert.Contains(t, log, "C 0/2, C++ 0/1")
	assert.Contains(t, log, "\nidentical\n")
	assert.ElementsMatch(t, before, entries(), "the new objects replace the old")
}
