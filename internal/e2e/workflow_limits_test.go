package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"

	"dagger/kiln/internal/e2e/testkit"
)

func TestWorkflowStopsABuildWhileItsJobCanStillSaveTheCache(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ runner, minutes, want string }{
		{"github-hosted", "60", " 60m "}, {"github-hosted", "360", " 330m "}, {"self-hosted", "900", " 900m "},
	} {
		r := newRunner(t, t.TempDir(), "RUNNER_ENVIRONMENT="+c.runner, "MINUTES="+c.minutes)
		r.addProgram(t, "timeout", `echo "$@"`)
		r.step(t, "setup").run(t)
		assert.Contains(t, r.step(t, "build").run(t), c.want)
		assert.Contains(t, r.step(t, "shard").run(t), c.want)
	}
	r := newRunner(t, t.TempDir(), "RUNNER_ENVIRONMENT=github-hosted", "MINUTES=0.005")
	r.addProgram(t, "dagger", "exec sleep 60")
	r.step(t, "setup").run(t)
	assert.Contains(t, r.step(t, "build").fail(t), "INT")

	var workflow struct {
		Jobs map[string]struct {
			Minutes string `yaml:"timeout-minutes"`
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(testkit.Read(t, repo, ".github/workflows/build.yml")), &workflow))
	for _, job := range []string{"build", "shard", "join"} {
		assert.Contains(t, workflow.Jobs[job].Minutes, "inputs.minutes", "GitHub's default would cancel %s", job)
	}
}

func TestWorkflowNeverUploadsToAnImmutableRelease(t *testing.T) {
	t.Parallel()
	r := newRunner(t, t.TempDir(), "TAG=v1")
	testkit.Write(t, r.temp, map[string]string{"kiln-packages/a.tar.gz": "a"})
	r.addProgram(t, "gh", `case $2 in
		view) [[ $RELEASE != none ]] && if [[ $RELEASE == immutable* ]]; then echo true; else echo false; fi ;;
		download) [[ $RELEASE == *complete ]] && cat SHA256SUMS ;;
		*) echo "gh $2" ;;
		esac`)
	for release, want := range map[string]string{
		"none": "gh create\n", "draft": "gh upload\n",
		"immutable and complete": "the release v1 already has these packages\n",
	} {
		assert.Equal(t, want, r.step(t, "attach").with("RELEASE="+release).run(t))
	}
	assert.Contains(t, r.step(t, "attach").with("RELEASE=immutable").fail(t), "push a new tag")
}

func TestWorkflowReleasesFromAPrivateRepositoryThatCannotAttest(t *testing.T) {
	var workflow struct {
		Jobs map[string]struct{ Steps []map[string]any }
	}
	path := filepath.Join(repo, ".github", "workflows", "publish.yml")
	require.NoError(t, yaml.Unmarshal([]byte(testkit.Read(t, path)), &workflow))
	steps := map[any]map[string]any{}
	for _, step := range workflow.Jobs["pack"].Steps {
		steps[step["uses"]] = step
	}
	provenance := steps["actions/attest-build-provenance@v3"]
	assert.Equal(t, "${{ github.event.repository.private == true }}", provenance["continue-on-error"])
	assert.Equal(t, "provenance", provenance["id"])
	assert.Equal(t, "steps.provenance.outcome == 'success'", steps["actions/attest-sbom@v3"]["if"])
}
