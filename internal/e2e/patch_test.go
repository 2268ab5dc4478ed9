package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/manifest"
)

// patchFor returns a patch that replaces some text in a file of a source. The source stays as it is.
func patchFor(t *testing.T, source, name, old, replacement string) string {
	t.Helper()
	text := testkit.Read(t, source, name)
	require.Contains(t, text, old)
	dir := testkit.Write(t, t.TempDir(), map[string]string{name: text})
	testkit.Commit(t, dir)
	testkit.Commit(t, testkit.Write(t, dir, map[string]string{name: strings.Replace(text, old, replacement, 1)}))
	return testkit.Git(t, dir, "format-patch", "-1", "--stdout") + "\n"
}

func TestHeavyPatchesChangeAnEngineAndItsGGML(t *testing.T) {
	t.Parallel()
	source := smallLlama(t)
	before := testkit.Read(t, source, "src", "llama.cpp")
	dir := testkit.Write(t, t.TempDir(), map[string]string{
		"series/1.patch": patchFor(t, source, "src/llama.cpp", "return result;", "return result + 1;"),
		"ggml.diff":      patchFor(t, source, "ggml/src/ggml-backend-reg.cpp", "return 1;", "return 5;"),
	})
	patches := []string{"--patch", filepath.Join(dir, "series"), "--patch", filepath.Join(dir, "ggml.diff")}
	tree, log := kiln("build-llama", "--source", source).withArgs(patches...).build(t)
	assert.Contains(t, log, "llama.cpp from a directory with 2 patches")
	assert.Equal(t, before, testkit.Read(t, source, "src", "llama.cpp"))
	c := consumer{tree: tree}
	assert.Contains(t, c.run(t, c.viaPkgConfig(t, testdata("consumers", "llama.c"), "llama")), "square 10, 5 back ends")
	recorded := readManifest(t, tree).Sources[0].Patches
	require.Len(t, recorded, 2)
	assert.Equal(t, "ggml.diff", recorded[1].Name)
	assert.Contains(t, cmd("sha256sum", "ggml.diff").in(dir).run(t), recorded[1].SHA256)
	assert.Contains(t, testkit.Read(t, tree, manifest.SBOMPath), "SHA256 (ggml.diff) = "+recorded[1].SHA256)
	readSBOM(t, tree)

	again := kiln("reproduce", tree, "--source", source)
	assert.Contains(t, again.fail(t), "--patch: the original has patches")
	assert.Contains(t, again.withArgs(patches[:2]...).fail(t), "these are not the original's patches")
	assert.Contains(t, again.withArgs(patches...).run(t), "identical")

	patched := kiln("build-llama", "--source", source).withArgs(patches...)
	repeated, log := patched.withArgs(patches[2:]...).build(t)
	assert.Contains(t, log, "skipped the second ggml.diff")
	assert.Equal(t, readManifest(t, tree).Files, readManifest(t, repeated).Files)
	testkit.Write(t, dir, map[string]string{"copy.diff": testkit.Read(t, dir, "ggml.diff")})
	assert.Contains(t, patched.withArgs("--patch", filepath.Join(dir, "copy.diff"), "-o", t.TempDir()).fail(t),
		"copy.diff does not apply, because upstream or an earlier")
}

func TestHeavyEachEngineOfAStackTakesItsOwnPatches(t *testing.T) {
	t.Parallel()
	flags := stackFlags(t, smallGGML(), "883")
	whisper := flags[4]
	dir := testkit.Write(t, t.TempDir(), map[string]string{
		"header.patch": patchFor(t, whisper, "include/whisper.h", "#pragma once", "#pragma once\n#define PATCHED"),
		"ggml.patch":   patchFor(t, whisper, "ggml/CMakeLists.txt", "second", "third"),
	})
	tree, _ := kiln(flags...).withArgs("--whisper-patch", "header.patch").in(dir).build(t)
	assert.Contains(t, testkit.Read(t, tree, "include", "whisper.h"), "#define PATCHED")
	assert.Contains(t, kiln(flags...).withArgs("--whisper-patch", "ggml.patch", "-o", "out").in(dir).fail(t),
		"changes ggml/CMakeLists.txt, but a stack's ggml comes from llama.cpp")
}
