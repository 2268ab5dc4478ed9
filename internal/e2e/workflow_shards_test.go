package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

// output returns the latest value of a step's output.
func (r runner) output(t *testing.T, name string) (value string) {
	t.Helper()
	for line := range strings.Lines(testkit.Read(t, r.temp, "OUTPUT")) {
		if text, found := strings.CutPrefix(line, name+"="); found {
			value = strings.TrimSpace(text)
		}
	}
	return value
}

func TestWorkflowReadsItsShards(t *testing.T) {
	t.Parallel()
	r := newRunner(t, t.TempDir())
	r.step(t, "plan").with("TARGETS=cpu: build-ggml\ncuda: build-llama --cuda\nsglang: build-sglang").run(t)
	split := func(shards string) command {
		return r.step(t, "split").with("TARGETS="+r.output(t, "targets"), "SHARDS="+shards)
	}
	split("").run(t)
	assert.Equal(t, "[]", r.output(t, "sharded"))
	split("# a comment\r\n cuda: 16 \r\ncpu:1\r\n").run(t)
	assert.JSONEq(t, `[{"name": "cuda", "build": "build-llama --cuda", "shards": 16}]`, r.output(t, "sharded"))
	assert.JSONEq(t, `[
		{"name": "cpu", "build": "build-ggml", "shards": 1}, {"name": "sglang", "build": "build-sglang", "shards": 1}
	]`, r.output(t, "whole"))
	for shards, want := range map[string]string{
		"16":                  "as NAME: COUNT",
		"cuda: 0":             "as NAME: COUNT",
		"CUDA: 4":             "CUDA is not the name of a target",
		"sglang: 4":           "sglang is not the name of a target that builds ggml",
		"cuda: 4\ncuda: 8":    "only once",
		"cuda: 200\ncpu: 100": "at most 256",
	} {
		assert.Contains(t, split(shards).fail(t), want)
	}
	r.step(t, "plan").with("TARGETS=torch: build-pytorch").run(t)
	split("torch: 4").run(t)
	assert.JSONEq(t, `[{"name": "torch", "build": "build-pytorch", "shards": 4}]`, r.output(t, "sharded"))
}

func TestWorkflowSpreadsOnlyLongBuildsAndJoinsEveryTarget(t *testing.T) {
	t.Parallel()
	r := newRunner(t, t.TempDir(), `TARGETS=[
		{"name": "cold.1", "build": "a", "shards": 2}, {"name": "warm", "build": "b", "shards": 8},
		{"name": "lost", "build": "c", "shards": 8}]`)
	r.step(t, "fan-out").run(t)
	assert.Equal(t, "[]", r.output(t, "shards"), "no estimate has arrived")

	testkit.Write(t, filepath.Join(r.temp, "kiln-estimates"), map[string]string{
		"cold.1.json": `{"commits": "llama=a", "seconds": 9000}`, "warm.json": `{"commits": "llama=b", "seconds": 4}`,
	})
	r.step(t, "fan-out").run(t)
	assert.JSONEq(t, `[
		{"name": "cold.1", "build": "a", "commits": "llama=a", "shards": 2, "shard": 1},
		{"name": "cold.1", "build": "a", "commits": "llama=a", "shards": 2, "shard": 2}
	]`, r.output(t, "shards"))
	assert.JSONEq(t, `[
		{"name": "cold.1", "build": "a", "commits": "llama=a", "shards": 2},
		{"name": "warm", "build": "b", "commits": "llama=b", "shards": 8},
		{"name": "lost", "build": "c", "commits": "", "shards": 8}
	]`, r.output(t, "joins"))
}

// The command line has the Dagger module's commands and flags, so it takes the module's place here.
func TestHeavyWorkflowsJobsBuildOneCommitWhileTheBranchMoves(t *testing.T) {
	t.Parallel()
	m, source := newMachine(t), smallLlama(t)
	first := testkit.Commit(t, source)
	job := func(env ...string) runner {
		build := "BUILD=build-llama --ref main --repo '" + source + "'"
		r := newRunner(t, t.TempDir(), append(env, m.empty(t), build, "NAME=cpu", "SHARDS=2")...)
		r.step(t, "setup").run(t)
		call := filepath.Join(r.temp, "kiln", "bin", "kiln-call")
		require.NoError(t, os.Remove(call))
		require.NoError(t, os.Symlink(program, call))
		return r
	}
	estimating := job()
	estimating.step(t, "estimate").run(t)
	var result estimate
	require.NoError(t, json.Unmarshal([]byte(testkit.Read(t, estimating.temp, "kiln", "cpu.json")), &result))
	appendTo(t, source, "src/llama.cpp", "#error the branch has moved")
	testkit.Commit(t, source)

	artifacts := t.TempDir()
	for _, shard := range []string{"1", "2"} {
		r := job("COMMITS="+result.Commits, "SHARD="+shard)
		r.step(t, "shard").run(t)
		artifact := filepath.Join(artifacts, "shard@cpu@"+shard)
		require.NoError(t, os.Rename(filepath.Join(r.temp, "kiln", "out"), artifact))
	}
	joining := job("COMMITS=" + result.Commits)
	require.NoError(t, os.CopyFS(filepath.Join(joining.temp, "kiln", "shards"), os.DirFS(artifacts)))
	joining.step(t, "join").run(t)
	log := joining.step(t, "build").run(t)
	assertAllHits(t, log)
	built := readManifest(t, filepath.Join(joining.temp, "kiln", "out")).Sources[0]
	assert.Equal(t, []string{"main", first}, []string{built.Ref, built.Commit})
}
