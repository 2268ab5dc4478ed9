package e2e

import (
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/target/platform"
)

var ggmlVersions = []string{"1.1.1", "0.17.0"}

// This test is not parallel, so that later tests find ggml's objects in ccache.
func TestGGMLPassesItsOwnTestsFromAMovedTree(t *testing.T) { checkRealGGML(t, "1.1.1") }

func checkRealGGML(t *testing.T, version string) (tree string) {
	t.Helper()
	source := realGGML(t, version)
	tree, _ = kiln("build-ggml", "--source", source).build(t)
	checkTree(t, tree)
	c := consumer{tree: tree}
	assert.Equal(t, []string{"ggml", "ggml-base", "ggml-cpu"}, c.libraries(t))
	assert.Equal(t, []string{version}, c.pkgConfig(t, "--modversion", "ggml"))
	assert.Equal(t, testkit.Read(t, source, "LICENSE"), testkit.Read(t, tree, "share/licenses/ggml/LICENSE"))
	c.checkComplete(t)

	c.expect(t, "Testing q4_0", filepath.Join(source, "tests", "test-quantize-fns.cpp"), "ggml")
	example := filepath.Join(source, "examples", "test-cmake")
	c.run(t, filepath.Join(c.cmake(t, example), "test-cmake"))
	c.run(t, c.viaPkgConfig(t, filepath.Join(example, "test-cmake.cpp"), "ggml"))

	symbols := cmd("readelf", "--syms", "--wide", filepath.Join(tree, "lib", "libggml-cpu.a")).run(t)
	assert.Regexp(t, `FUNC +GLOBAL +HIDDEN +\d+ llamafile_sgemm\n`, symbols,
		"llama.cpp's kernels, with hidden visibility")
	return tree
}

func countMatches(pattern, code string) int {
	return len(regexp.MustCompile(pattern).FindAllStringIndex(code, -1))
}

func TestEveryInstructionSetOptionOfGGMLIsSet(t *testing.T) {
	option := regexp.MustCompile(`option\((GGML_(?:NATIVE|SSE|AVX|BMI|FMA|F16C|AMX)\w*)`)
	for _, version := range ggmlVersions {
		var options []string
		cmakeLists := testkit.Read(t, realGGML(t, version), "CMakeLists.txt")
		for _, match := range option.FindAllStringSubmatch(cmakeLists, -1) {
			options = append(options, match[1])
		}
		assert.ElementsMatch(t, options, append(platform.CPUSwitches(), "GGML_NATIVE"), version)
	}
}
