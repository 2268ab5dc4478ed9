package engine

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
)

func TestDeclaredProgramsFollowsTheTargetVariable(t *testing.T) {
	forms := []string{
		"add_executable(%s main.cpp)\n",
		"set(TARGET %s)\r\nadd_executable         (${TARGET} main.cpp)\r\n",
		"set(TARGET a-library)\nadd_library(${TARGET} a.cpp)\n" +
			"  SET( TARGET \"%s\" )\n  add_executable(\n    ${TARGET}\n    a.cpp)\n",
		"# llama_build(gone.cpp)\nllama_test(gone NAME a)\nllama_build_and_test(\n  %s.cpp more.cpp LINK ggml)\n",
		"# add_executable(gone a.cpp)\nadd_executable(${UNKNOWN} a.cpp)\nadd_executable(%s\n main.cpp)\n",
	}
	testkit.Property(t, func(t *rapid.T) {
		programs := rapid.SliceOfDistinct(rapid.StringMatching(`llama-[a-z0-9-]{1,8}`), rapid.ID).Draw(t, "programs")
		text := ""
		for _, program := range programs {
			text += fmt.Sprintf(rapid.SampledFrom(forms).Draw(t, "form"), program)
		}
		assert.Equal(t, slices.Sorted(slices.Values(programs)), declaredPrograms(text))
	})
}

func TestTheNameLengthGoesIntoTheHeader(t *testing.T) {
	dir := t.TempDir()
	header := []string{"#ifndef GGML_MAX_NAME", "#   define GGML_MAX_NAME        64", "#endif", "int after;"}
	testkit.Property(t, func(rt *rapid.T) {
		want := rapid.IntRange(1, 999).Draw(rt, "length")
		end := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(rt, "line end")
		testkit.Write(t, dir, map[string]string{GGMLHeader: strings.Join(header, end)})
		length, err := FixMaxName(dir, want)
		require.NoError(rt, err)
		assert.Equal(rt, want, length)
		assert.Equal(rt, []string{"#undef GGML_MAX_NAME", fmt.Sprint("#define GGML_MAX_NAME ", want), "int after;"},
			strings.Split(strings.ReplaceAll(testkit.Read(t, dir, GGMLHeader), "\r", ""), "\n")[1:])
	})
}

func TestAHeaderWithoutADefaultNameLengthIsRefused(t *testing.T) {
	dir := testkit.Write(t, t.TempDir(), map[string]string{GGMLHeader: "enum { GGML_MAX_NAME = 64 };"})
	_, err := FixMaxName(dir, 128)
	assert.ErrorContains(t, err, "no default under #ifndef")
}
