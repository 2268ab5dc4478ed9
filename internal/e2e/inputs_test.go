package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/manifest"
)

// projectOnLocalRepository returns a project's directory, whose targets build the branch main of its directory up.
func projectOnLocalRepository(t *testing.T, targets string) (dir, commit string) {
	t.Helper()
	dir = testkit.Write(t, t.TempDir(), map[string]string{
		"kiln.toml": "[defaults]\nbuild = 'ggml'\nrepo = 'up'\nref = 'main'\n[targets]\n" + targets,
	})
	require.NoError(t, os.CopyFS(filepath.Join(dir, "up"), os.DirFS(smallGGML())))
	return dir, testkit.Commit(t, filepath.Join(dir, "up"))
}

func TestALockChangesOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	dir, commit := projectOnLocalRepository(t, "a = {}")
	original := testkit.Read(t, dir, "kiln.toml")
	edit := func(from, to string) {
		testkit.Write(t, dir, map[string]string{"kiln.toml": strings.Replace(original, from, to, 1)})
	}
	update := kiln("update").in(dir)
	update.run(t)
	lock := testkit.Read(t, dir, "kiln.lock")

	edit("'main'", "'main '")
	for _, command := range []string{"update", "targets", "build"} {
		assert.Contains(t, kiln(command).in(dir).fail(t), `"main " is not a name that git allows`)
	}
	edit("repo = 'up'\nref = 'main'", "source = 'up'")
	update.withArgs("--missing").run(t)
	kiln("build", "--locked", "--dry-run").with(stubMicromamba(t)).in(dir).run(t)
	assert.Equal(t, lock, testkit.Read(t, dir, "kiln.lock"))
	assert.Contains(t, update.run(t), "dropped "+commit)

	const foreign = "version = 3\n[[package]]\nname = 'mine'\n"
	testkit.Write(t, dir, map[string]string{"kiln.lock": foreign})
	assert.Contains(t, update.fail(t), "not a lock of kiln's")
	assert.Equal(t, foreign, testkit.Read(t, dir, "kiln.lock"))
	testkit.Write(t, dir, map[string]string{"kiln.lock": "<<<<<<< HEAD\n" + lock})
	assert.Contains(t, update.run(t), "kiln.lock is damaged")
}

func TestALockIsNotWrittenFromAFailedListOfTags(t *testing.T) {
	t.Parallel()
	dir, _ := projectOnLocalRepository(t, "a = {}")
	testkit.Git(t, filepath.Join(dir, "up"), "tag", "v1.2.3")
	r := newRunner(t, dir)
	r.addProgram(t, "git", `if [[ $* == *'ls-remote --tags'* ]] && mkdir "$FAILED" 2>/dev/null; then
		echo "error: $FAILURE" >&2; exit 128; fi; PATH=${PATH#*:} exec git "$@"`)
	update := func(failure string) command {
		return kiln("update").in(dir).with("FAILED="+filepath.Join(t.TempDir(), "once"), "FAILURE="+failure,
			"PATH="+strings.TrimSpace(testkit.Read(t, r.temp, "PATH"))+":"+os.Getenv("PATH"))
	}
	assert.Contains(t, update("returned error: 503").run(t), "trying again")
	lock := testkit.Read(t, dir, "kiln.lock")
	assert.Contains(t, lock, "v1.2.3")
	assert.Contains(t, update("returned error: 403").fail(t), "could not list the tags")
	assert.Equal(t, lock, testkit.Read(t, dir, "kiln.lock"))
}

func TestAnotherCommitDoesNotGetATagsVersion(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	dir, tagged := projectOnLocalRepository(t, "")
	up := filepath.Join(dir, "up")
	testkit.Git(t, up, "tag", "v1.2.3")
	build := kiln("build-ggml", "--repo", up, "--ref", "v1.2.3", "--commits", "ggml="+testkit.Commit(t, up))
	assert.Contains(t, build.withArgs("-o", t.TempDir()).fail(t), "the tag v1.2.3 is the commit "+tagged)
}

func TestHeavyAProjectsReleaseHasOneCommitAndNoDirectory(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	dir, _ := projectOnLocalRepository(t, "a = {}\nb.shared = true\ntrial.ref = 'deleted'")
	log := kiln("build", "-o", "out").in(dir).fail(t)
	assert.Regexp(t, `\na .* built\nb .* built\ntrial .* failed\n(?s:.*)has no tag, branch or pull request deleted`,
		log)

	elsewhere := filepath.Join(t.TempDir(), "elsewhere")
	cmd("cp", "-a", dir, elsewhere).run(t)
	again := t.TempDir()
	kiln("build", "a", "--locked", "-f", filepath.Join(elsewhere, "kiln.toml"), "-o", again).run(t)
	assert.Equal(t, testkit.Read(t, dir, "out", "a", manifest.Path), testkit.Read(t, again, "a", manifest.Path))
	assert.Equal(t, "up", readManifest(t, filepath.Join(again, "a")).Sources[0].Repo)
	assert.Contains(t, kiln("reproduce", "out/a", "--yes").in(dir).run(t), "identical")

	testkit.Commit(t, filepath.Join(dir, "up"))
	require.NoError(t, os.Remove(filepath.Join(dir, "kiln.lock")))
	assert.Contains(t, kiln("build", "a", "-o", "out").in(dir).run(t), "the lock still lacks ggml deleted")
	pack := kiln("package", "--name", "acme", "--version", "2.0", "-o", "dist").in(dir)
	assert.Regexp(t, `out/b: it has the commit \w+ of ggml's main, and out/a has`,
		pack.withArgs("out/a", "out/b").fail(t))
	assert.NoDirExists(t, filepath.Join(dir, "dist"))
	pack.withArgs("out/a").run(t)
	assert.Contains(t, pack.withArgs("out/b", "--format", "wheel").fail(t),
		"and acme-2.0-linux-amd64-avx2-static.tar.gz")
	pack.withArgs("out/b", "--force").run(t)

	for i := range 2 {
		kiln("build", "a", "--shard", fmt.Sprint(i+1, "/2"), "-o", fmt.Sprint("shards/", i)).in(dir).run(t)
	}
	assert.Equal(t, 2, strings.Count(kiln("cache", "load", "--from", "shards").in(dir).run(t), "imported"))
}

func TestCommandsOnOutputsReadTheFiles(t *testing.T) {
	t.Parallel()
	source := overlay(t, "ggml-small")
	tree, _ := kiln("build-ggml", "--source", source).build(t)
	archive := packed(t, tree)
	assert.Contains(t, kiln("reproduce", archive, "--source", source).run(t), "identical")

	appendTo(t, source, "include/ggml.h", "int unprefixed(void);")
	appendTo(t, source, "src/ggml.c", "int unprefixed(void) { return 1; }")
	newer, _ := kiln("build-ggml", "--source", source).build(t)
	assert.Contains(t, kiln("diff", archive, newer).run(t), "exported symbols\n  + libggml-base.a: unprefixed\nheaders")

	appendTo(t, newer, "include/ggml-cpu.h", "#define MINE 1")
	require.NoError(t, os.Remove(filepath.Join(newer, "lib", "libggml-cpu.a")))
	assert.Regexp(t,
		`(?s)^changed in the new output since its build\n  ~ include/ggml-cpu.h differs.*- lib/libggml-cpu.a`,
		kiln("diff", tree, newer).run(t))
	for _, given := range []string{newer, filepath.Join(newer, manifest.Path)} {
		assert.Contains(t, finalError(t, kiln("reproduce", given, "--source", source).fail(t)),
			"libggml-cpu.a is missing")
	}
	kiln("verify", tree, archive).run(t)
	assert.Equal(t, "kiln: "+newer+": the output failed its audit\n",
		finalError(t, kiln("verify", newer, tree).fail(t)))
	assert.Contains(t,
		kiln("package", tree, "--format", "wheel", "--name", "class", "--version", "1", "-o", t.TempDir()).fail(t),
		"keyword")
}

func TestPackagesAtOnceKeepEveryLineOfTheSums(t *testing.T) {
	t.Parallel()
	dist := testkit.Write(t, t.TempDir(), map[string]string{"app.dmg": "a", "app.exe": "b"})
	mine := cmd("sh", "-c", `echo '# mine'; sha256sum --tag app.dmg; sha256sum -b app.exe | sed 's/^[^ ]*/\U&/'`).
		in(dist).run(t)
	testkit.Write(t, dist, map[string]string{"SHA256SUMS": mine})
	var group sync.WaitGroup
	for i := range 6 {
		group.Go(func() {
			out, err := kiln("package", stored(storedTree), "--label", fmt.Sprint(i), "-o",
				dist).exec(t).CombinedOutput()
			assert.NoError(t, err, "%s", out)
		})
	}
	group.Wait()
	assert.True(t, strings.HasPrefix(testkit.Read(t, dist, "SHA256SUMS"), mine))
	assert.Equal(t, 8, strings.Count(cmd("sha256sum", "--check", "SHA256SUMS").in(dist).run(t), ": OK"))

	require.NoError(t, os.Remove(glob(t, dist, "*-5.tar.gz")[0]))
	assert.Regexp(t, `dropped .*-5.tar.gz`, kiln("package", stored(storedTree), "--label", "0", "-o", dist).run(t))
	assert.Equal(t, 7, strings.Count(cmd("sha256sum", "--check", "SHA256SUMS").in(dist).run(t), ": OK"))
}

func TestHeavyForksAndWebUIsLoseNothing(t *testing.T) {
	t.Parallel()
	source := smallLlama(t)
	appendTo(t, source, "common/CMakeLists.txt", "add_library(common ALIAS llama-common)")
	appendTo(t, source, "tools/cli/CMakeLists.txt", "add_dependencies(llama-cli llama-server)")
	embedWebUI(t, testkit.Write(t, source, map[string]string{"tools/ui/README.md": ""}))
	ui := testkit.Write(t, t.TempDir(), map[string]string{"index.html": "<p>a page</p>", ".env": "API_KEY=s3cret"})
	patch := filepath.Join(testkit.Write(t, t.TempDir(), map[string]string{
		"one, two.patch": "--- /dev/null\n+++ b/ggml/include/ggml-new.h\n@@ -0,0 +1 @@\n+/* new */",
	}), "one, two.patch")
	build := kiln("build-llama", "--source", source, "--programs", "all", "--web-ui", ui, "--patch", patch)
	tree, _ := build.build(t)
	assert.FileExists(t, filepath.Join(tree, "include", "ggml-new.h"))
	assert.NotContains(t, testkit.Read(t, tree, "bin", "llama-server"), "s3cret")

	require.NoError(t, os.Symlink("../bundle.js", filepath.Join(ui, "bundle.js")))
	assert.Contains(t, build.withArgs("-o", t.TempDir()).fail(t), `the server would lack "bundle.js"`)
}

func TestHeavyEstimateOfAUnityBuildCountsAnotherDirectorysObjects(t *testing.T) {
	t.Parallel()
	build := kiln("build-llama", "--source", smallLlama(t), "--cmake-args", "-DCMAKE_UNITY_BUILD=ON")
	first, second := newMachine(t), newMachine(t)
	build.with(first.cacheEnv).build(t)
	require.NoError(t, os.Rename(first.cache.Ccache(), second.cache.Ccache()))
	estimated := build.with(second.cacheEnv).estimate(t)
	_, log := build.with(second.cacheEnv).build(t)
	assert.Equal(t, compiled(log), estimated.Misses, log)
	assert.Less(t, estimated.Misses, estimated.Files)
}

func TestInitOnAFullDiskLeavesNothing(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	disk := newSmallDisk(t)
	release := disk.fill(t, 4096)
	initialize := disk.enter(kiln("init").under("env", "-C", disk.path))
	assert.Contains(t, initialize.fail(t), "no space left")
	assert.NoDirExists(t, disk.hostPath(filepath.Join(disk.path, ".github")))
	release()
	initialize.run(t)
}
