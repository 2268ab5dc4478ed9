package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

func TestWorkflowGivesATargetWithARunnerItsOwnJob(t *testing.T) {
	t.Parallel()
	b := newRelease(t)
	appendTo(t, b.dir, "kiln.toml", "[targets.metal]\nplatform = 'darwin/arm64'\nrunner = 'macos-15'")
	planning := newRunner(t, b.dir, "PROJECT=kiln.toml", "KILN="+program)
	planned := planning.matrix(t, "plan")
	assert.Equal(t, "linux-shared\nlinux-no-shared\nmetal", planned.Names)
	assert.True(t, planned.Release)
	assert.Len(t, planned.Whole, 2)
	require.Len(t, planned.Native, 1)
	assert.Equal(t, []string{"metal", "macos-15"}, []string{planned.Native[0].Name, planned.Native[0].Runner})
	assert.Contains(t, planning.step(t, "plan").with("SHARDS=metal: 2").fail(t), "built on its own runner")
	assert.Contains(t, b.kiln("build", "metal", "-o", "out").fail(t),
		"runner: the target needs Xcode on darwin/arm64: build it there and pass its output with --built")

	appendTo(t, b.dir, "kiln.toml", "[bindings.py]\nsource = 'python'\npython = '2.7'\ntrees = 'metal'")
	assert.Contains(t, planning.step(t, "plan").fail(t), "the target py-metal: --python")
}

// The script of a Mac's job runs here on targets for Linux.
func TestWorkflowsReleaseWhatTheOtherJobsHaveBuilt(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	b := newRelease(t)
	b.kiln("update").run(t)
	job := func(env ...string) runner {
		return newRunner(t, b.dir, b.kiln().with(env...).with("KILN="+program, "PROJECT=kiln.toml").env...)
	}
	names := job().matrix(t, "plan").Names
	releasing := job("NAMES="+names, "ENGINE=tcp://{name}-{shard}.test")
	artifacts := filepath.Join(releasing.temp, "kiln-built")
	require.NoError(t, os.Mkdir(artifacts, 0o755))
	for name := range strings.FieldsSeq(names) {
		r := job("NAME=" + name)
		r.addProgram(t, "kiln", `exec "$KILN" "$@"`)
		r.step(t, "native").run(t)
		require.NoError(t, os.Rename(filepath.Join(r.temp, "kiln", name+".tar"), filepath.Join(artifacts, name+".tar")))
	}
	releasing.addProgram(t, "dagger", `echo "on $_EXPERIMENTAL_DAGGER_RUNNER_HOST"; `+daggerAsKiln)
	log := releasing.step(t, "release").run(t)
	assert.Contains(t, log, "on tcp://plan-1.test")
	assert.Equal(t, 2, strings.Count(log, "built earlier"))

	attaching := job("TAG=v1.0")
	attaching.addProgram(t, "gh", `[[ $2 != view ]] && echo "$@" && sha256sum --check --quiet SHA256SUMS`)
	assert.Contains(t, attaching.step(t, "attach").fail(t), "there is nothing to publish")
	for _, dir := range []string{"packages", "sboms"} {
		uploaded := os.DirFS(filepath.Join(releasing.temp, "kiln-release", dir))
		require.NoError(t, os.CopyFS(filepath.Join(attaching.temp, "kiln-packages", dir), uploaded))
	}
	assert.ElementsMatch(t, strings.Fields(`release create --verify-tag --generate-notes -- v1.0 ./SHA256SUMS
		./acme-v0.9.0-linux-amd64-avx2-shared.tar.gz ./acme-v0.9.0-linux-amd64-avx2-static.tar.gz
		./ggml_libs-1.0-py3-none-manylinux_2_28_x86_64.whl
		./linux-shared.sbom.cdx.json ./linux-no-shared.sbom.cdx.json`),
		strings.Fields(attaching.step(t, "attach").run(t)))
	assert.Contains(t, testkit.Read(t, attaching.temp, "kiln-packages/sboms/linux-shared.sbom.cdx.json"), "CycloneDX")
}
