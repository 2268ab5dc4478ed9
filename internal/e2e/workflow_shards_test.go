package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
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

// matrixJob is one job of a workflow's matrix.
type matrixJob struct {
	Name, Build, Call, Dir, Target, Flags, Runner string
	Shard                                         int
}

type jobMatrix struct {
	Names                                           string
	Whole, Sharded, Shards, Joins, Native, Packages []matrixJob
	Release                                         bool
}

// matrix runs a step that plans jobs, with the command line in Dagger's place.
func (r runner) matrix(t *testing.T, id string) (m jobMatrix) {
	t.Helper()
	r.addProgram(t, "dagger", daggerAsKiln)
	r.step(t, id).with("KILN=" + program).run(t)
	require.NoError(t, json.Unmarshal([]byte(r.output(t, "matrix")), &m))
	return m
}

func planJobs(t *testing.T, workspace string, env ...string) jobMatrix {
	t.Helper()
	return newRunner(t, workspace, env...).matrix(t, "plan")
}

func (r runner) with(env ...string) runner {
	r.env = slices.Concat(r.env, env)
	return r
}

func (r runner) withJob(job matrixJob) runner {
	return r.with("NAME="+job.Name, "BUILD="+job.Build, "CALL="+job.Call, "DIR="+job.Dir,
		"TARGET="+job.Target, "FLAGS="+job.Flags)
}

// The command line has the Dagger module's commands and flags, so it takes the module's place here.
func TestHeavyWorkflowsJobsBuildOneCommitWhileTheBranchMoves(t *testing.T) {
	t.Parallel()
	m, source := newMachine(t), smallLlama(t)
	first := testkit.Commit(t, source)
	planning := newRunner(t, t.TempDir(), "TARGETS=cpu: build-llama --ref main --repo '"+source+"'", "SHARDS=cpu: 2")
	job := func(planned matrixJob) runner {
		r := newRunner(t, t.TempDir(), m.empty(t)).withJob(planned)
		r.step(t, "setup").run(t)
		call := filepath.Join(r.temp, "kiln", "bin", "kiln-call")
		require.NoError(t, os.Remove(call))
		require.NoError(t, os.Symlink(program, call))
		return r
	}
	estimating := job(planning.matrix(t, "plan").Sharded[0])
	estimating.step(t, "estimate").run(t)
	var result estimate
	require.NoError(t, json.Unmarshal([]byte(testkit.Read(t, estimating.temp, "kiln", "cpu.json")), &result))
	// The fixture is too small to be worth its shards.
	testkit.Write(t, planning.temp, map[string]string{
		"kiln-estimates/cpu.json": `{"seconds": 9000, "commits": "` + result.Commits + `"}`,
	})
	spread := planning.matrix(t, "plan")
	require.Len(t, spread.Shards, 2)
	appendTo(t, source, "src/llama.cpp", "#error the branch has moved")
	testkit.Commit(t, source)

	artifacts := t.TempDir()
	for _, shard := range spread.Shards {
		r := job(shard)
		r.step(t, "shard").run(t)
		artifact := filepath.Join(artifacts, fmt.Sprint("shard@cpu@", shard.Shard))
		require.NoError(t, os.Rename(filepath.Join(r.temp, "kiln", "out"), artifact))
	}
	joining := job(spread.Joins[0])
	require.NoError(t, os.CopyFS(filepath.Join(joining.temp, "kiln", "shards"), os.DirFS(artifacts)))
	joining.step(t, "join").run(t)
	log := joining.step(t, "build").run(t)
	assertAllHits(t, log)
	built := readManifest(t, filepath.Join(joining.temp, "kiln", "out")).Sources[0]
	assert.Equal(t, []string{"main", first}, []string{built.Ref, built.Commit})
}
