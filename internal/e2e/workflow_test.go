package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/semver"
	"gopkg.in/yaml.v3"

	"dagger/kiln/internal/e2e/testkit"
)

type workflowStep struct {
	ID, If, Run, Uses string
	With              map[string]string
}

type workflowJob struct{ Steps []workflowStep }

func workflowJobs(t *testing.T, path string) map[string]workflowJob {
	t.Helper()
	var workflow struct{ Jobs map[string]workflowJob }
	require.NoError(t, yaml.Unmarshal([]byte(testkit.Read(t, path)), &workflow))
	return workflow.Jobs
}

func workflowSteps(t *testing.T, path string) (steps []workflowStep) {
	t.Helper()
	for _, job := range workflowJobs(t, path) {
		steps = append(steps, job.Steps...)
	}
	return steps
}

// runner runs the reusable workflows' scripts with the variables that GitHub would set.
type runner struct {
	temp, workspace string
	env             []string
}

func newRunner(t *testing.T, workspace string, env ...string) runner {
	temp := filepath.Join(t.TempDir(), "runner's temp")
	testkit.Write(t, temp, map[string]string{"OUTPUT": "", "PATH": "", "STEP_SUMMARY": ""})
	for _, name := range []string{"OUTPUT", "PATH", "STEP_SUMMARY"} {
		env = append(env, "GITHUB_"+name+"="+filepath.Join(temp, name))
	}
	return runner{temp, workspace, append(env, "RUNNER_TEMP="+temp)}
}

func (r runner) step(t *testing.T, id string) command {
	t.Helper()
	dir := filepath.Join(repo, ".github", "workflows")
	building, publishing := filepath.Join(dir, "build.yml"), filepath.Join(dir, "publish.yml")
	for _, step := range append(workflowSteps(t, building), workflowSteps(t, publishing)...) {
		if step.ID == id {
			path := strings.ReplaceAll(testkit.Read(t, r.temp, "PATH"), "\n", ":") + os.Getenv("PATH")
			return cmd("bash", "-eo", "pipefail", "-c", step.Run).with(r.env...).with("PATH=" + path).in(r.workspace)
		}
	}
	require.FailNow(t, "the workflow has no step "+id)
	return command{}
}

func TestWorkflowPlansOnTheEngineOfTheFirstTarget(t *testing.T) {
	const listed = "# a: b\n\n  cuda-12 : build-ggml\r\ncpu: build-ggml"
	for targets, name := range map[string]string{listed: "cuda-12", "": "plan"} {
		r := newRunner(t, t.TempDir(), "ENGINE=tcp://{name}-{shard}.test", "TARGETS="+targets)
		r.addProgram(t, "dagger", `echo "$_EXPERIMENTAL_DAGGER_RUNNER_HOST"`)
		r.step(t, "plan").run(t)
		assert.Equal(t, "matrix=tcp://"+name+"-1.test\n", testkit.Read(t, r.temp, "OUTPUT"))
	}
}

func TestNoWorkflowPastesAnExpressionIntoAScript(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(repo, ".github", "workflows", "*"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		for _, step := range workflowSteps(t, path) {
			assert.NotContains(t, step.Run, "${{", path)
		}
	}
}

// Without a version, the action installs the newest Dagger.
func TestWorkflowsInstallOneExactVersionOfDagger(t *testing.T) {
	var versions []string
	for _, name := range []string{"build.yml", "publish.yml", "test.yml"} {
		for _, step := range workflowSteps(t, filepath.Join(repo, ".github", "workflows", name)) {
			if strings.HasPrefix(step.Uses, "dagger/dagger-for-github@") {
				assert.Regexp(t, `@v\d+\.\d+\.\d+$`, step.Uses)
				versions = append(versions, step.With["version"])
			}
		}
	}
	require.Greater(t, len(versions), 1)
	assert.Len(t, slices.Compact(versions), 1)
	assert.Regexp(t, `^v\d+\.\d+\.\d+$`, versions[0])
	assert.GreaterOrEqual(t, semver.Compare(versions[0], engineVersion(t, ".")), 0, "older than dagger.json allows")
}

func TestWorkflowTurnsOffTheCollectorOnHostedRunners(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	newRunner(t, t.TempDir(), "HOME="+home, "XDG_CONFIG_HOME=").step(t, "collector").run(t)
	assert.JSONEq(t, `{"gc": {"enabled": false}}`, testkit.Read(t, home, ".config", "dagger", "engine.json"))

	jobs := workflowJobs(t, filepath.Join(repo, ".github", "workflows", "build.yml"))
	for _, name := range []string{"build", "estimate", "shard", "join"} {
		steps := jobs[name].Steps
		index := func(id string) int {
			return slices.IndexFunc(steps, func(step workflowStep) bool { return step.ID == id })
		}
		assert.Less(t, index("collector"), index("key"), "the first call starts the engine, which reads the file once")
		assert.Equal(t, "runner.environment == 'github-hosted'", steps[index("collector")].If,
			"a self-hosted runner keeps its own configuration")
	}
}

func TestWorkflowPassesItsInputsOnAsText(t *testing.T) {
	t.Parallel()
	r := newRunner(t, t.TempDir(),
		"MODULE=the/module", "ENGINE=tcp://{name}-{shard}.test:$PORT",
		"READ_ONLY=true", "CCACHE_LOGIN=true", "GIT_LOGIN=false",
		"OPTIONS=--ccache-remote http://cache|layout=flat",
	).withJob(planJobs(t, t.TempDir(),
		`TARGETS=gpu: build-llama --cmake-args "-DA='b c' -DD=$HOME" --ref a;b --source *`).
		Whole[0]).with("SHARD=3")
	bin := testkit.Write(t, t.TempDir(), map[string]string{
		"dagger": "#!/bin/sh\nprintf '<%s>' \"$_EXPERIMENTAL_DAGGER_RUNNER_HOST\" \"$@\"\n",
	})
	require.NoError(t, os.Chmod(filepath.Join(bin, "dagger"), 0o755))
	testkit.Write(t, r.temp, map[string]string{"PATH": bin + "\n"})
	r.step(t, "setup").run(t)
	want := "<tcp://gpu-3.test:$PORT><--progress=plain><-m><the/module><call>" +
		"<--ccache-remote><http://cache|layout=flat><--ccache-read-only>" +
		"<--ccache-credentials><env://KILN_CCACHE_CREDENTIALS>" +
		"<build-llama><--cmake-args><-DA='b c' -DD=$HOME><--ref><a;b><--source><*><-o><" + r.temp + "/kiln/out>"
	assert.Equal(t, want, r.step(t, "build").run(t))
}

func TestWorkflowKeepsTheRestoredObjectsUnlessTheBuildSucceeded(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	r := newRunner(t, t.TempDir(), s.cacheEnv)
	// The command line has the same cache commands as the Dagger module.
	bin := t.TempDir()
	require.NoError(t, os.Symlink(program, filepath.Join(bin, "kiln-call")))
	testkit.Write(t, r.temp, map[string]string{"PATH": bin + "\n"})

	store, objects := s.cache.Ccache(), filepath.Join(r.temp, "kiln", "objects")
	entry := "0/0/" + strings.Repeat("a", 38)
	testkit.Write(t, store, map[string]string{entry: "an object"})
	require.NoError(t, os.Chtimes(filepath.Join(store, entry), time.Time{}, time.Now().AddDate(0, 0, -3)))
	s.kiln("cache", "export", "-o", objects).run(t)
	restored := testkit.Read(t, objects, "kiln-ccache.tar")

	r.step(t, "import").run(t)
	require.NoError(t, os.RemoveAll(store), "as the engine's collector could")
	r.step(t, "export").with("TRIM=false").run(t)
	assert.Equal(t, restored, testkit.Read(t, objects, "kiln-ccache.tar"))
	r.step(t, "export").with("TRIM=true").run(t)
	assert.NotContains(t, testkit.Read(t, objects, "kiln-ccache.tar"), entry)
}

func TestUpstreamTargetsAreBuildsOfEachEnginesNewestRelease(t *testing.T) {
	t.Parallel()
	upstream := t.TempDir()
	for name, tags := range map[string]string{
		"ggml-org/ggml":               "v0.9.0 v0.17.0",
		"ggml-org/llama.cpp":          "b999 b10001 gguf-v9.0.0",
		"ggml-org/whisper.cpp":        "v1.8.4 v1.10.0",
		"leejet/stable-diffusion.cpp": "master-99-ffffff0 master-883-0a1b2c3",
		"ROCm/rocm-systems":           "therock-7.9 therock-7.14.1 rocm-9.0.0",
		"sgl-project/sglang":          "v0.5.21 v0.5.21.post1 gateway-v9.0.0",
		"pytorch/pytorch":             "v2.9.0 v2.14.1 v2.15.0-rc1",
	} {
		dir := testkit.Write(t, filepath.Join(upstream, name), map[string]string{"file": ""})
		testkit.Commit(t, dir)
		for tag := range strings.FieldsSeq(tags) {
			testkit.Git(t, dir, "tag", tag)
		}
	}
	list := func(refs string) command {
		return cmd(filepath.Join(repo, ".ci", "scripts", "upstream-targets.sh"), refs).with(
			"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
			"GIT_CONFIG_KEY_0=url."+upstream+"/.insteadOf", "GIT_CONFIG_VALUE_0=https://github.com/",
		)
	}
	newest := list("newest").run(t)
	for _, want := range []string{
		"build-ggml --ref v0.17.0", "build-stack --llama-ref b10001 --whisper-ref v1.10.0 --sd-ref master-883-0a1b2c3",
		"build-rocshmem --ref therock-7.14.1", "build-sglang --ref v0.5.21.post1", "build-pytorch --ref v2.14.1",
	} {
		assert.Contains(t, newest, want+"\n")
	}
	for _, targets := range []string{newest, list("pinned").run(t)} {
		planJobs(t, upstream, "TARGETS="+targets)
		for line := range strings.Lines(targets) {
			_, build, _ := strings.Cut(line, ": ")
			kiln("cache", "key", "--build", build).run(t)
		}
	}
	testkit.Git(t, filepath.Join(upstream, "ggml-org", "ggml"), "tag", "--delete", "v0.9.0", "v0.17.0")
	assert.Contains(t, list("newest").fail(t), "found no tag like")
}
