package recipe

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/testkit"
)

func TestDeclaredProgramsFollowsTheTargetVariable(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		programs, text := rapid.SliceOfDistinct(rapid.StringMatching(`llama-[a-z0-9-]{1,8}`), rapid.ID).Draw(t, "programs"), ""
		for _, program := range programs {
			text += fmt.Sprintf(rapid.SampledFrom([]string{
				"add_executable(%s main.cpp)\n", "set(TARGET %s)\r\nadd_executable         (${TARGET} main.cpp)\r\n",
				"set(TARGET a-library)\nadd_library(${TARGET} a.cpp)\n  SET( TARGET \"%s\" )\n  add_executable(\n    ${TARGET}\n    a.cpp)\n",
				"# llama_build(gone.cpp)\nllama_test(gone NAME a)\nllama_build_and_test(\n  %s.cpp more.cpp LINK ggml)\n",
				"# add_executable(gone a.cpp)\nadd_executable(${UNKNOWN} a.cpp)\nadd_executable(%s\n main.cpp)\n",
			}).Draw(t, "form"), program)
		}
		assert.Equal(t, slices.Sorted(slices.Values(programs)), declaredPrograms(text))
	})
}

func TestNameLengthGoesFromTheCheckoutIntoTheHeader(t *testing.T) {
	dir := t.TempDir()
	testkit.Property(t, func(rt *rapid.T) {
		want, end := rapid.IntRange(1, 999).Draw(rt, "length"), rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(rt, "line end")
		form := rapid.SampledFrom([]string{"    add_definitions(-DGGML_MAX_NAME=%d)", "add_compile_definitions(A GGML_MAX_NAME=%d)"}).Draw(rt, "form")
		length, err := sdMaxName(fstest.MapFS{"CMakeLists.txt": {Data: []byte("# was -DGGML_MAX_NAME=7" + end + fmt.Sprintf(form, want) + end)}})
		require.NoError(rt, err)

		header := strings.Join([]string{"#ifndef GGML_MAX_NAME", "#   define GGML_MAX_NAME        64", "#endif", "int after;"}, end)
		testkit.Write(t, dir, map[string]string{GGMLHeader: header})
		length, err = FixMaxName(dir, length)
		require.NoError(rt, err)
		assert.Equal(rt, want, length)
		assert.Equal(rt, []string{"#undef GGML_MAX_NAME", fmt.Sprint("#define GGML_MAX_NAME ", want), "int after;"},
			strings.Split(strings.ReplaceAll(testkit.Read(t, dir, GGMLHeader), "\r", ""), "\n")[1:])
	})
}

func TestUnknownNameLengthIsAnErrorAndNoGuess(t *testing.T) {
	_, err := sdMaxName(fstest.MapFS{"CMakeLists.txt": {Data: []byte("add_definitions(-DGGML_MAX_NAME=${LENGTH})")}})
	require.ErrorContains(t, err, "has no GGML_MAX_NAME=<number>")
	_, err = FixMaxName(testkit.Write(t, t.TempDir(), map[string]string{GGMLHeader: "enum { GGML_MAX_NAME = 64 };"}), 128)
	assert.ErrorContains(t, err, "no default under #ifndef")
}

func TestWebPWithoutItsSubmoduleIsRefused(t *testing.T) {
	assert.ErrorContains(t, sdInspect(fstest.MapFS{}, Settings{WebP: true}), "git submodule update --init thirdparty/libwebp")
}
