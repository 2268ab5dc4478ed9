package run

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/spec"
)

// planMatrix is for inputs that name no file.
func planMatrix(t *testing.T, targets, shards, packages string) (string, error) {
	var run spec.Run
	run.Matrix.Targets, run.Matrix.Shards, run.Matrix.Packages = targets, shards, packages
	if packages != "" {
		run.Matrix.Name, run.Matrix.Tag = "acme", "v1.2.0"
	}
	return Matrix(t.Context(), nil, run)
}

func TestMatrixSplitsTheTargetsByTheirShards(t *testing.T) {
	text, err := planMatrix(t, "# all\r\ncpu: build-ggml\r\n\n  cuda-12.9:  build-stack --cmake-args \"-DA=b: c\"\n",
		" cuda-12.9: 16 \r\ncpu:1", "")
	require.NoError(t, err)
	const cuda = `[{"name": "cuda-12.9", "build": "build-stack --cmake-args \"-DA=b: c\"",
		"call": "build-stack --cmake-args '-DA=b: c'", "dir": "", "shards": 16}]`
	assert.JSONEq(t, `{"names": "cpu\ncuda-12.9", "shards": [], "sharded": `+cuda+`, "joins": `+cuda+`,
		"native": [], "release": false,
		"whole": [{"name": "cpu", "build": "build-ggml", "call": "build-ggml", "dir": "", "shards": 1}]}`, text)
}

func TestMatrixRefusesBadLines(t *testing.T) {
	const targets = "cpu: build-ggml\ncuda: build-pytorch\nsglang: build-sglang"
	for _, c := range []struct{ targets, shards, packages, want string }{
		{"build-llama", "", "", "as NAME: build-ENGINE"},
		{"../a: build-llama", "", "", "as NAME: build-ENGINE"},
		{"a: cache prune", "", "", "as NAME: build-ENGINE"},
		{"a: build-lama", "", "", `unknown command "build-lama"`},
		{`a: build-llama --ref "open`, "", "", "not closed"},
		{"a: build-llama\na: build-ggml", "", "", "a name of its own"},
		{"\n", "", "", "give one or more"},
		{targets, "16", "", "as NAME: COUNT"},
		{targets, "cuda: 0", "", "as NAME: COUNT"},
		{targets, "CUDA: 4", "", `"CUDA" is not the name of a target`},
		{targets, "sglang: 4", "", "build-sglang has no --shard"},
		{targets, "cuda: 4\ncuda: 8", "", "only once"},
		{targets, "cuda: 200\ncpu: 100", "", "at most 256"},
		{"", "", "linux --format zip", "as NAME: FLAGS"},
		{"", "", "linux: --format rar", `linux: --format: unknown value "rar"`},
		{"", "", "linux: --fromat zip", "unknown flag"},
		{"", "", "linux: -o elsewhere", "only the package's own flags"},
		{"", "", "# none", "give one or more"},
		{targets, "", "linux", "either packages or builds"},
	} {
		_, err := planMatrix(t, c.targets, c.shards, c.packages)
		assert.ErrorContains(t, err, c.want, "%+v", c)
	}
}

func TestMatrixGivesEachPackageItsDefaults(t *testing.T) {
	text, err := planMatrix(t, "", "", "# all\r\nlinux\r\n\n cuda: --format=Wheel --name acme-libs\nmac: --label m1\n")
	require.NoError(t, err)
	assert.JSONEq(t, `{"packages": [
		{"target": "linux", "flags": "--name acme --version 1.2.0 --label linux"},
		{"target": "cuda", "flags": "--format Wheel --name acme-libs --version 1.2.0"},
		{"target": "mac", "flags": "--name acme --version 1.2.0 --label m1"}]}`, text)
}

func TestOnlyLongBuildsAreSpreadAndEveryTargetIsJoined(t *testing.T) {
	targets := []matrixJob{
		{Name: "cold", Call: "a", Shards: 2}, {Name: "warm", Call: "b", Shards: 8},
		{Name: "lost", Call: "c", Shards: 8},
	}
	estimates := map[string]estimate{"cold": {"llama=a", 9000}, "warm": {"llama=b", 4}}
	m := spread(targets, func(name string) estimate { return estimates[name] })
	calls := func(jobs []matrixJob) (all []string) {
		for _, job := range jobs {
			all = append(all, job.Call)
		}
		return all
	}
	assert.Equal(t, []string{"a --commits llama=a --shard 1/2", "a --commits llama=a --shard 2/2"}, calls(m.Shards))
	assert.Equal(t, []string{"a --commits llama=a", "b --commits llama=b", "c"}, calls(m.Joins))
}

func TestMatrixKeepsEveryWordOfACall(t *testing.T) {
	testkit.Property(t, func(p *rapid.T) {
		words := rapid.SliceOfN(rapid.StringMatching("[a-z $`'\"\\\\:#;*=é]{0,8}"), 0, 5).Draw(p, "words")
		words = append([]string{"build-llama"}, append(words, "last")...)
		text, err := planMatrix(t, "a: "+shellquote.Join(words...), "", "")
		require.NoError(p, err)
		require.Equal(p, 1, strings.Count(text, "\n"), "a step's output is one line")
		var m matrix
		require.NoError(p, json.Unmarshal([]byte(text), &m))
		got, err := shellquote.Split(m.Whole[0].Call)
		require.NoError(p, err)
		assert.Equal(p, words, got)
	})
}
