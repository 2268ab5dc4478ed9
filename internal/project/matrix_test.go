package project

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/spec"
)

func TestAMatrixGivesATargetForEachCombination(t *testing.T) {
	const text = `[defaults]
		build = "ggml"
		[targets.cpu]
		cpu = "avx"
		matrix.platform = ["linux/amd64", { platform = "darwin/arm64", cpu = "i8mm", runner = "macos-15" }]
		matrix.shared = [true, false]
		[targets.gpu]
		matrix.backends = [[], ["vulkan", "rpc"]]`
	assert.True(t, fitsSchema(t, loadSchema(t), text))
	p := read(t, text)
	assert.Equal(t, `cpu-linux-amd64-shared: build-ggml --platform linux/amd64 --cpu avx --shared
cpu-linux-amd64-no-shared: build-ggml --platform linux/amd64 --cpu avx
cpu-darwin-arm64-shared: build-ggml --platform darwin/arm64 --cpu i8mm --shared --toolchain system
cpu-darwin-arm64-no-shared: build-ggml --platform darwin/arm64 --cpu i8mm --toolchain system
gpu-no-backends: build-ggml
gpu-vulkan-rpc: build-ggml --backends vulkan,rpc
`, p.List())
	require.NoError(t, p.Check())
	assert.Equal(t, []string{"", "macos-15"}, []string{p.Targets[1].Runner, p.Targets[2].Runner})
	assert.Equal(t, "gpu-vulkan-rpc gpu-no-backends", selected(t, p, "gpu-vulkan-rpc", "gpu"))
}

func TestAMistakeInAMatrixOrARunnerIsRefusedWithItsLine(t *testing.T) {
	const target, mac = "[targets.a]\nbuild = 'ggml'\n", "[targets.a]\nbuild = 'ggml'\nplatform = 'darwin/arm64'\n"
	const four = " = ['a', 'b', 'c', 'd']\nmatrix."
	for _, c := range [][2]string{
		{target + "matrix = ['a']", `:3: "matrix" must be a table`},
		{target + "matrix.cpu = 'avx'", ":3: cpu must be a list of values"},
		{target + "matrix.cpu = []", ":3: cpu must be a list of values"},
		{target + "\nmatrix.cpus = ['avx']", `:4: unknown key "cpus": did you mean "cpu"?`},
		{target + "matrix.shared = ['yes']", ":3: shared must be true or false"},
		{target + "matrix.cpu = ['avx', 'avx']", ":1: two targets would be named a-avx"},
		{target + "matrix.cpu = [{ shared = true }]", ":3: each table in this list needs the key cpu"},
		{target + "cpu = 'avx'\nmatrix.cpu = ['avx2']", ":4: the target sets cpu outside this list too"},
		{target + "matrix.cpu = ['avx']\nmatrix.ref = [{ ref = 'a', cpu = 'avx2' }]", ":4: the target sets cpu"},
		{target + "matrix.cpu = [{ cpu = 'avx', matrix.ref = ['a'] }]", ":3: matrix belongs in a target's own"},
		{target + "matrix.a" + four + "b" + four + "c" + four + "d" + four + "e = [1, 2]", ":7: e must be a list"},
		{target + "[defaults]\nmatrix.cpu = ['avx']", ":4: matrix belongs in a target's own table"},
		{mac + "[defaults]\nrunner = 'macos-15'", ":5: runner belongs in a target's own table"},
		{target + "runner = 'macos-15'", ":3: a runner builds with Xcode: add platform"},
		{target + "platform = 'darwin/universal'\nrunner = 'macos-15'", ":4: a runner builds for its own processor"},
		{mac + "runner = 'my mac'", `:4: "my mac" is not a runner's label`},
		{mac + "runner = 'macos-15'\ntoolchain = 'locked'", ":4: a runner builds with Xcode, and not with"},
	} {
		_, err := Read("kiln.toml", strings.NewReader(c[0]))
		require.ErrorContains(t, err, "kiln.toml"+c[1], c[0])
	}
	assert.False(t, fitsSchema(t, loadSchema(t), mac+"[defaults]\nrunner = 'macos-15'"))
}

func TestATargetWithARunnerIsCheckedAsOnItsMac(t *testing.T) {
	const mac = "[targets.a]\nbuild = 'ggml'\nplatform = 'darwin/arm64'\nrunner = 'macos-15'\n"
	target := read(t, mac).Targets[0]
	assert.Equal(t, []string{"blas", "metal"}, target.PlannedManifest().Request.Backends)
	assert.Empty(t, target.CheckRunner(spec.Unchecked("darwin/arm64")))
	require.ErrorContains(t, target.CheckRunner(spec.Unchecked("darwin/amd64")).Err(), "needs Xcode on darwin/arm64")
	err := read(t, mac+"cpu = 'avx3'").Check()
	require.ErrorContains(t, err, `"avx3"`)
	assert.NotContains(t, err.Error(), "this machine")
}
