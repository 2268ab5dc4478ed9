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

const releaseProject = `[sources.ggml]
repo = "https://github.com/ggml-org/ggml"
ref = "latest-release"
patches = ["patches"]
[defaults]
build = "ggml"
[targets.linux]
matrix.shared = [true, false]
[packages.archives]
name = "acme"
[packages.libs]
trees = "linux-shared"
format = "wheel"
version = "1.0"
`

// edit replaces a text in the project file.
func (b binding) edit(t *testing.T, old, text string) {
	t.Helper()
	before := testkit.Read(t, b.dir, "kiln.toml")
	require.Contains(t, before, old)
	testkit.Write(t, b.dir, map[string]string{"kiln.toml": strings.Replace(before, old, text, 1)})
}

func newRelease(t *testing.T) binding {
	t.Helper()
	b := newBinding(t, smallGGML())
	testkit.Write(t, b.dir, map[string]string{"kiln.toml": releaseProject})
	testkit.Git(t, b.upstream, "tag", "v0.9.0")
	return b
}

func TestLatestReleaseMovesOnlyToANewerRelease(t *testing.T) {
	t.Parallel()
	b := newRelease(t)
	release := b.commit(t)
	testkit.Git(t, b.upstream, "tag", "--annotate", "--message=release", "v0.10.0")
	next := b.commit(t)
	testkit.Git(t, b.upstream, "tag", "v0.11.0-rc1")
	assert.Contains(t, b.kiln("build", "--dry-run").with(stubMicromamba(t)).run(t), "/ggml TAG TAG")
	assert.Contains(t, b.kiln("update").run(t), "the newest release is v0.10.0")
	assert.Contains(t, testkit.Read(t, b.dir, "kiln.lock"),
		"ref = 'latest-release'\ncommit = '"+release+"'\ntags = ['v0.10.0']")
	testkit.Git(t, b.upstream, "tag", "v0.11.0")
	assert.Contains(t, b.kiln("update").run(t), release+" -> "+next)

	testkit.Git(t, b.upstream, "tag", "--delete", "v0.9.0", "v0.10.0", "v0.11.0")
	assert.Contains(t, b.kiln("update").fail(t), "has no tag of a release: give a branch or a commit")
	b.edit(t, releaseProject, "[targets.a]\nbuild = 'pytorch'\nrepo = '"+b.upstream+"'\nref = 'latest-release'")
	assert.Contains(t, b.kiln("update").fail(t), "are releases: name a tag")
}

func TestDistHasOnlyTheFilesOfTheLastRelease(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	b := newRelease(t)
	build := b.kiln("build", "-o", "out")
	wheel := func(version string) string { return "ggml_libs-" + version + "-py3-none-manylinux_2_28_x86_64.whl" }
	want := []string{
		"SHA256SUMS", "acme-v0.9.0-linux-amd64-avx2-shared.tar.gz", "acme-v0.9.0-linux-amd64-avx2-static.tar.gz",
	}
	build.run(t)
	assert.Equal(t, append(want, wheel("1.0")), testkit.List(t, b.path("out", "dist")))

	b.edit(t, `"1.0"`, `"1.1"`)
	assert.Contains(t, build.withArgs("linux-shared").run(t), "out/dist is from an earlier run")
	testkit.Write(t, b.dir, map[string]string{"out/dist/notes.txt": "mine"})
	log := build.run(t)
	assert.Contains(t, log, "removed  out/dist/"+wheel("1.0"))
	assert.Contains(t, log, "out/dist/notes.txt is not part of this release")
	want = append(want, wheel("1.1"), "notes.txt")
	assert.Equal(t, want, testkit.List(t, b.path("out", "dist")))
	checked := cmd("sha256sum", "--check", "SHA256SUMS").in(b.path("out", "dist")).run(t)
	assert.Equal(t, 3, strings.Count(checked, ": OK"))
	sums := testkit.Read(t, b.dir, "out", "dist", "SHA256SUMS")

	b.edit(t, "[packages.libs]", "[packages.other]\nname = 'acme'\ntrees = 'linux-no-shared'\nruntime-only = true\n"+
		"[packages.libs]")
	assert.Contains(t, build.fail(t), "out/dist was not written: out/linux-no-shared: --runtime-only")
	assert.Equal(t, want, testkit.List(t, b.path("out", "dist")), "a failure keeps the earlier release")
	b.edit(t, "runtime-only = true", "format = 'rar'")
	assert.Regexp(t, `^kiln: kiln.toml: the package other: --format: unknown value "rar"`, build.fail(t))
	b.edit(t, "format = 'rar'", "")

	assert.Regexp(t, `\nlinux-shared .* built earlier\n`, b.kiln("build", "--built", "out", "-o", "again").run(t))
	assert.Equal(t, sums, testkit.Read(t, b.dir, "again", "dist", "SHA256SUMS"))
	checkStaleOutputsAreRefused(t, b)
}

func checkStaleOutputsAreRefused(t *testing.T, b binding) {
	t.Helper()
	assert.Contains(t, b.kiln("build", "--built", "out").fail(t), "-o: name the directory to write")
	assert.Contains(t, b.kiln("build", "--built", "gone", "-o", "stale").fail(t), "--built: it has no directory")
	project := testkit.Read(t, b.dir, "kiln.toml")
	build := b.kiln("build", "--built", "out", "-o", "stale")
	for _, c := range []struct{ old, text, want string }{
		{"[defaults]", "[defaults]\ncpu = 'avx'", "was built with other options"},
		{"[defaults]", "[defaults]\ntoolchain = 'system'", "was built with other options"},
		{"[defaults]", "[defaults]\nsource = '.'", "is from another source of ggml"},
		{`["patches"]`, "[]", "was built with other patches"},
	} {
		b.edit(t, c.old, c.text)
		assert.Contains(t, build.fail(t), "out/linux-shared "+c.want)
		testkit.Write(t, b.dir, map[string]string{"kiln.toml": project})
	}
	testkit.Write(t, b.dir, map[string]string{"patches/2.patch": "--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+new\n"})
	assert.Contains(t, build.fail(t), "was built with other patches")
	require.NoError(t, os.Remove(b.path("patches", "2.patch")))

	appendTo(t, b.dir, "out/linux-shared/include/ggml.h", "// edited")
	assert.Contains(t, build.fail(t), "it fails its audit")
	b.commit(t)
	testkit.Git(t, b.upstream, "tag", "v1.0.0")
	b.kiln("update").run(t)
	assert.Contains(t, build.fail(t), "is not from the lock's commit")
	assert.NoDirExists(t, b.path("stale", "dist"))
}

func TestPrivateHeadersLetAProgramCallGGMLsPrivateFunctions(t *testing.T) {
	t.Parallel()
	source := smallLlama(t)
	appendTo(t, source, "ggml/src/ggml-impl.h", `#include "private/answer.h"`)
	appendTo(t, source, "ggml/src/ggml.c", "int ggml_answer(void) { return 42; }")
	testkit.Write(t, source, map[string]string{
		"ggml/src/private/answer.h": "int ggml_answer(void);\n", "src/llama-impl.hpp": "#define LLAMA_IMPL 7\n",
	})
	tree, _ := kiln("build-llama", "--source", source, "--shared", "--private-headers").build(t)
	program := filepath.Join(testkit.Write(t, t.TempDir(), map[string]string{"main.c": `#include <stdio.h>
		#include "ggml-impl.h"
		#include "llama-impl.hpp"
		int main(void) { printf("%d %d\n", ggml_answer(), LLAMA_IMPL); }`}), "main.c")
	consumer{tree: tree}.expect(t, "42 7", program, "llama", "ggml")
}
