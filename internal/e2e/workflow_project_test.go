package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/manifest"
)

// addProgram puts a shell script on the runner's PATH.
func (r runner) addProgram(t *testing.T, name, script string) {
	t.Helper()
	bin := testkit.Write(t, t.TempDir(), map[string]string{name: "#!/bin/bash\n" + script})
	require.NoError(t, os.Chmod(filepath.Join(bin, name), 0o755))
	appendTo(t, r.temp, "PATH", bin)
}

// daggerAsKiln runs the command line for `dagger --progress=plain -m MODULE call`. The command line takes as arguments
// what a function takes as these three flags.
const daggerAsKiln = `shift 4; args=()
while (($#)); do
  case ${args[0]:-}$1 in *--project) shift ;; *--tree | build--targets) ;; *) args+=("$1") ;; esac
  shift
done
exec "$KILN" "${args[@]}"`

func TestHeavyWorkflowsTakeAProjectFromItsFileToARelease(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	b := newBinding(t, smallGGML())
	job := func(env ...string) runner {
		r := newRunner(t, b.dir, append(b.kiln().env, append(env, "KILN="+program, "PROJECT=kiln.toml")...)...)
		r.addProgram(t, "dagger", daggerAsKiln)
		return r
	}
	assert.Contains(t, job().step(t, "plan").with("TARGETS=a: build-ggml").fail(t), "not both")
	planned := job().matrix(t, "plan")
	assert.Equal(t, "linux\ncuda\nmacos\nwindows", planned.Names)

	building := job().withJob(planned.Whole[0])
	building.step(t, "setup").run(t)
	building.step(t, "key").run(t)
	assert.Contains(t, building.step(t, "build").fail(t), "there is no kiln.lock")
	b.kiln("update").run(t)
	building.step(t, "build").run(t)
	assert.FileExists(t, filepath.Join(building.temp, "kiln", "out", "linux", manifest.Path))
	building.step(t, "summary").run(t)
	assert.Contains(t, testkit.Read(t, building.temp, "STEP_SUMMARY"),
		"dagger call build --project . --file kiln.toml --targets linux --locked -o out")
	building.step(t, "pack").run(t)

	attaching := job("TAG=v1.2.0")
	const lines = "PACKAGES=linux\nlinux: --runtime-only\nlinux: --format wheel --name acme-libs"
	for _, one := range job(lines, "TAG=v1.2.0", "GITHUB_REPOSITORY=acme/binding").matrix(t, "packages").Packages {
		r := job().withJob(one)
		require.NoError(t, os.Symlink(filepath.Join(building.temp, "kiln"), filepath.Join(r.temp, "kiln-built")))
		r.step(t, "package").run(t)
		for _, dir := range []string{"packages", "sboms", "commits"} {
			artifact := filepath.Join(attaching.temp, "kiln-packages", "package@"+one.Flags, dir)
			require.NoError(t, os.CopyFS(artifact, os.DirFS(filepath.Join(r.temp, "kiln", dir))))
		}
	}
	attaching.addProgram(t, "gh", `[[ $2 != view ]] && echo "$@" && sha256sum --check --quiet SHA256SUMS`)
	assert.ElementsMatch(t, strings.Fields(`release create --verify-tag --generate-notes -- v1.2.0 ./SHA256SUMS
		./acme_libs-1.2.0-py3-none-manylinux_2_28_x86_64.whl ./binding-1.2.0-linux.tar.gz ./linux.sbom.cdx.json
		./binding-1.2.0-linux-runtime.tar.gz ./binding-1.2.0-linux-debug.tar.gz`),
		strings.Fields(attaching.step(t, "attach").run(t)))
	commits := testkit.Read(t, glob(t, attaching.temp, "kiln-packages/*/commits/linux.commits")[0])
	assert.Regexp(t, `^\S+/ggml master [0-9a-f]{40}\n$`, commits)
	testkit.Write(t, attaching.temp, map[string]string{"kiln-packages/b.commits": commits[:len(commits)-2] + "x\n"})
	assert.Contains(t, attaching.step(t, "attach").fail(t), "different commits of ")
	require.NoError(t, os.Remove(filepath.Join(attaching.temp, "kiln-packages", "b.commits")))
	testkit.Write(t, attaching.temp, map[string]string{"kiln-packages/other/binding-1.2.0-linux.tar.gz": ""})
	assert.Contains(t, attaching.step(t, "attach").fail(t), "two packages are named binding-1.2.0-linux.tar.gz")
}
