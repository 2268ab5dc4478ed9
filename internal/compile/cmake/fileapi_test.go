package cmake

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

func TestReadProjectTakesUsageRequirementsFromTheProbes(t *testing.T) {
	reply := testkit.Write(t, t.TempDir(), map[string]string{
		"index-1.json": "an older reply",
		"index-2.json": `{"reply": {
			"cache-v2": {"jsonFile": "cache.json"}, "codemodel-v2": {"jsonFile": "model.json"}}}`,
		"cache.json": `{"entries": [{"name": "GGML_BLAS", "type": "BOOL", "value": "ON"}]}`,
		"model.json": `{"configurations": [{"targets": [
			{"jsonFile": "probe.json"}, {"jsonFile": "ggml.json"}, {"jsonFile": "docs.json"}]}]}`,
		"docs.json": `{"name": "docs", "type": "UTILITY"}`,
		"ggml.json": `{"name": "ggml", "type": "STATIC_LIBRARY", "artifacts": [{"path": "libggml.a"}],
			"compileGroups": [{"defines": [{"define": "GGML_BUILD"}]}]}`,
		"probe.json": `{"name": "kiln-probe-ggml", "type": "EXECUTABLE",
			"compileGroups": [{"includes": [{"path": "/src/ggml/../include"}]}],
			"link": {"commandFragments": [
				{"role": "flags", "fragment": "-lignored"},
				{"role": "libraries", "fragment": "libggml.a -Wl,-rpath,/x \"/a b/libblas.so\" -lm"},
				{"role": "libraries", "fragment": "-pthread -framework Metal"}]}}`,
	})
	project, err := readProject(reply, "/build")
	require.NoError(t, err)
	assert.Equal(t, []*Target{{
		Name: "ggml", Type: StaticLibrary, File: "/build/libggml.a",
		Own: Flags{Defines: []string{"GGML_BUILD"}},
		Usage: Flags{
			Includes: []string{"/src/include"},
			Links:    []string{"/build/libggml.a", "/a b/libblas.so", "-lm", "-lpthread", "Metal" + Framework},
		},
	}}, project.Targets)
	assert.Equal(t, "ON", project.Value("GGML_BLAS"))
	assert.Empty(t, project.Value("GGML_CUDA"))
	assert.Nil(t, project.Target("docs"))
}
