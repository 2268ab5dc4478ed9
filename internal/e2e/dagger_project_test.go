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

func TestDaggerTakesPatchesAsDirectories(t *testing.T) {
	source := smallLlama(t)
	first := testkit.Write(t, t.TempDir(), map[string]string{
		"1.patch": patchFor(t, source, "src/llama.cpp", "return result;", "return result + 1;"),
	})
	second := testkit.Write(t, t.TempDir(), map[string]string{
		"0.patch": patchFor(t, source, "ggml/src/ggml-backend-reg.cpp", "return 1;", "return 5;"),
	})
	inputs := []string{"--source", source, "--patch", first + "," + second}
	tree, _ := daggerCall(t, repo, "build-llama").withArgs(inputs...).build(t)
	local, _ := kiln("build-llama").withArgs(inputs...).build(t)
	assert.Equal(t, testkit.Read(t, local, manifest.Path), testkit.Read(t, tree, manifest.Path))
	assert.Contains(t, daggerCall(t, repo, "reproduce", "--manifest", filepath.Join(local, manifest.Path)).
		withArgs(inputs...).run(t), "identical")
}

func TestDaggerTakesAProjectToItsPackages(t *testing.T) {
	daggerCall(t, repo)
	b := newBinding(t, smallGGML())
	url := testkit.ServeGit(t, filepath.Dir(b.upstream), engineListener(t, "0"), nil).URL + "/ggml/.git"
	text := strings.Replace(testkit.Read(t, b.dir, "kiln.toml"), "https://github.com/ggml-org/ggml", url, 1)
	testkit.Write(t, b.dir, map[string]string{"kiln.toml": text + `
		[targets.broken]
		patches = ["patches/0001-add-acme-abi-version.patch", "patches", "../outside"]
		[targets.file]
		patches = "patches/0001-add-acme-abi-version.patch"
	`})
	call := func(args ...string) command { return daggerCall(t, repo, args...).in(b.dir) }
	local := func(args ...string) command { return kiln(args...).in(b.dir) }

	assert.Contains(t, call("targets", "--project", ".").run(t), local("targets").run(t))
	assert.Contains(t, call("build", "--project", ".", "--targets", "linux", "--locked").fail(t),
		"there is no kiln.lock: run `dagger call")
	call("build", "--project", ".", "--targets", "linux,file", "-o", "out").run(t)
	local("build", "linux", "-o", "local").run(t)
	assert.Equal(t, testkit.Read(t, b.dir, "kiln.lock"), testkit.Read(t, b.dir, "out", "kiln.lock"))
	for _, name := range []string{"linux", "file"} {
		assert.Equal(t, readManifest(t, b.path("local", "linux")), readManifest(t, b.path("out", name)))
	}
	log := call("build", "--project", ".", "--targets", "linux,broken").fail(t)
	assert.Regexp(t, `(?s)1 of 2 targets failed.*outside the directory of --project`, log)
	assert.NotContains(t, log, "kiln step", "every target is checked first")

	call("pack", "--tree", "out/linux", "--version", "0", "--version", "1", "-o", "dist").run(t)
	local("package", "local/linux", "--version", "1", "-o", "local-dist").run(t)
	assert.Equal(t, testkit.Read(t, b.dir, "local-dist", "SHA256SUMS"), testkit.Read(t, b.dir, "dist", "SHA256SUMS"))

	static, _ := kiln("build-ggml", "--source", smallGGML()).build(t)
	call("pack", "--tree", "out/linux", "--tree", static, "--version", "1", "-o", "both").run(t)
	local("package", "local/linux", static, "--version", "1", "-o", "local-both").run(t)
	cmd("diff", "-r", "both", "local-both").in(b.dir).run(t)

	appendTo(t, b.upstream, "include/ggml.h", "// moved")
	moved := b.commit(t)
	call("update", "--project", ".", "-o", ".").run(t)
	assert.Contains(t, testkit.Read(t, b.dir, "kiln.lock"), moved)
	call("build", "--project", ".", "--targets", "linux", "--locked", "-o", "new").run(t)
	assert.Contains(t, call("diff", "--before", "out/linux", "--after", "new/linux").run(t), "~ include/ggml.h")

	fresh, same := t.TempDir(), t.TempDir()
	initialize := daggerCall(t, repo, "init", "--project", ".", "--build", "stack", "-o", ".").in(fresh)
	assert.Contains(t, initialize.run(t), "note: replace OWNER/kiln")
	kiln("init", "--build", "stack").in(same).run(t)
	cmd("diff", "-r", fresh, same).run(t)
	testkit.Write(t, fresh, map[string]string{"kiln.toml": "# mine"})
	assert.Contains(t, initialize.fail(t), "exists already")
	assert.Equal(t, "# mine", testkit.Read(t, fresh, "kiln.toml"))
}

func TestDaggerBuildsBindingsAndTheirReleaseAsTheCommandLineDoes(t *testing.T) {
	daggerCall(t, repo)
	b := newBinding(t, smallGGML())
	b.dropCUDA(t)
	url := testkit.ServeGit(t, filepath.Dir(b.upstream), engineListener(t, "0"), nil).URL + "/ggml/.git"
	text := strings.Replace(testkit.Read(t, b.dir, "kiln.toml"), "https://github.com/ggml-org/ggml", url, 1)
	testkit.Write(t, b.dir, map[string]string{"kiln.toml": text})
	call := func(args ...string) command { return daggerCall(t, repo, args...).in(b.dir) }
	kiln("build", "-o", "local").in(b.dir).run(t)

	args := []string{"build-binding", "--source", "python", "--tree", "local/windows", "--python", "3.12"}
	wheel, _ := call(args...).build(t)
	assert.Equal(t, readManifest(t, b.path("local", "python-windows")), readManifest(t, wheel))
	assert.Contains(t, call("reproduce", "--manifest", filepath.Join(wheel, manifest.Path), "--yes",
		"--source", "python", "--engine-tree", "local/windows").run(t), manifest.Identical)

	call("build", "--project", ".", "-o", "out").run(t)
	cmd("diff", "-r", "local/dist", "out/dist").in(b.dir).run(t)
	call("build", "--project", ".", "--built", "local", "-o", "joined").run(t)
	cmd("diff", "-r", "local/dist", "joined/dist").in(b.dir).run(t)
}

func TestDaggerComparesATargetsFilesWithItsBuiltOutput(t *testing.T) {
	daggerCall(t, repo)
	const added = "--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+"
	dir := testkit.Write(t, t.TempDir(), map[string]string{
		"kiln.toml":       "[targets.one]\nbuild = 'ggml'\nsource = 'ggml'\npatches = ['patches']\n",
		"patches/1.patch": added + "first\n",
	})
	require.NoError(t, os.CopyFS(filepath.Join(dir, "ggml"), os.DirFS(smallGGML())))
	kiln("build", "-o", "local").in(dir).run(t)
	take := daggerCall(t, repo, "build", "--project", ".", "--built", "local", "-o", t.TempDir()).in(dir)
	take.run(t)
	testkit.Write(t, dir, map[string]string{"patches/1.patch": added + "second\n"})
	assert.Contains(t, take.fail(t), "was built with other patches")
	appendTo(t, dir, "ggml/src/ggml.c", "// edited")
	assert.Contains(t, take.fail(t), "was built with other files in the source of ggml")
}
