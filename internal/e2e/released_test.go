package e2e

import (
	"archive/tar"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/version"
)

// The manifest's lock has format 1, and the same packages as kiln's own lock.
func TestManifestOfTheFirstReleaseIsBuiltWithTodaysRecipes(t *testing.T) {
	t.Parallel()
	path, out := testdata("released", "linux.json"), filepath.Join(t.TempDir(), "out")
	original, err := manifest.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, 1, original.Toolchain.Lock.Format)
	log := kiln("reproduce", path, "--source", realGGML(t, "1.1.1"), "-o", out).fail(t)
	assert.Regexp(t, `(?s)not identical\n.*  lib/libggml-base.a differs\n.*0\.1\.0`, finalError(t, log))
	original.Request.Revision = spec.TreeRevision
	assert.Equal(t, original.Request, readManifest(t, out).Request)
}

func TestManifestOfTheFirstReleaseThatNeedsZigIsRefused(t *testing.T) {
	t.Parallel()
	reproduce := kiln("reproduce", testdata("released", "macos-zig.json"), "--source", smallGGML(), "--yes")
	assert.Regexp(t, `(?s)its toolchain "zig" cannot be installed.*To rebuild with 0\.1\.0, run:\n  git clone`,
		reproduce.with(stubMicromamba(t)).fail(t))
}

// Today's code stands in for the other release, so the printed command ends in the same refusal.
func TestHeavyCommandForAnotherVersionRunsThatVersion(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	release := cloneOfKiln(t)
	testkit.Git(t, release, "tag", "v0.1.0")
	log := kiln("reproduce", testdata("released", "macos-zig.json"), "--source", smallGGML(), "--yes").fail(t)
	_, line, _ := strings.Cut(log, "run:\n")
	again := cmd("sh", "-c", line).in(t.TempDir()).with(kiln().env...).with("GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url."+release+".insteadOf",
		"GIT_CONFIG_VALUE_0=https://github.com/"+version.Repository)
	assert.Equal(t, finalError(t, log), finalError(t, again.fail(t)))
}

func TestExportOfTheFirstReleaseIsImportedWhole(t *testing.T) {
	t.Parallel()
	s, saved := newSandbox(t), testdata("released", "export")
	s.kiln("cache", "load", "--from", saved).run(t)
	archive := tar.NewReader(strings.NewReader(testkit.Read(t, saved, ccache.Archive)))
	entries := 0
	for {
		member, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		require.NoError(t, err)
		content, err := io.ReadAll(archive)
		require.NoError(t, err)
		if member.Name != "format" {
			assert.Equal(t, string(content), testkit.Read(t, s.cache.Ccache(), member.Name))
			entries++
		}
	}
	assert.Equal(t, 6, entries)

	again := t.TempDir()
	s.kiln("cache", "export", "-o", again).run(t)
	assert.Equal(t, testkit.Read(t, saved, "kiln-ccache.id"), testkit.Read(t, again, "kiln-ccache.id"))

	placeholder := testkit.Write(t, t.TempDir(), map[string]string{".gitkeep": ""})
	assert.Contains(t, s.kiln("cache", "load", "--from", placeholder).run(t), "imported nothing")
}

func TestManifestOfGGMLThatListsAnEnginesProgramIsRefused(t *testing.T) {
	t.Parallel()
	text := testkit.Read(t, testdata("released", "linux.json"))
	text = strings.Replace(text, `"request": {`, `"request": {"programs": ["llama-cli"],`, 1)
	path := filepath.Join(testkit.Write(t, t.TempDir(), map[string]string{"manifest.json": text}), "manifest.json")
	log := kiln("reproduce", path, "--source", smallGGML()).fail(t)
	assert.Contains(t, finalError(t, log), "llama-cli: this is for llama.cpp")
}

// The outputs of kiln 0.2.
const (
	storedTree    = "tree"
	storedArchive = "acme-1.0-linux-amd64-avx2-shared.tar.gz"
	storedWheel   = "acme-1.0-py3-none-manylinux_2_28_x86_64.whl"
)

func stored(name string) string { return testdata("released", "0.2", name) }

func TestStoredOutputsAreVerified(t *testing.T) {
	t.Parallel()
	for _, name := range []string{storedTree, storedArchive, storedWheel} {
		assert.Regexp(t, `(?m)^audit +\d+ passed`, kiln("verify", stored(name)).run(t), name)
	}
	edited := overlay(t, "released/0.2/"+storedTree)
	appendTo(t, edited, "include/ggml.h", "// edited")
	assert.Contains(t, kiln("verify", edited).fail(t), "include/ggml.h differs")
}

func TestStoredOutputsAreCompared(t *testing.T) {
	t.Parallel()
	for _, name := range []string{storedArchive, storedWheel} {
		report := kiln("diff", stored(storedTree), stored(name)).run(t)
		assert.Contains(t, report, "shared", name)
		assert.Regexp(t, `(?m)^unchanged: sources; toolchain; .*headers`, report, name)
	}
}

// `package` takes only whole trees, and the wheel has only the files that programs need at run time.
func TestStoredOutputsArePackaged(t *testing.T) {
	t.Parallel()
	unpacked := t.TempDir()
	cmd("tar", "-xzf", stored(storedArchive), "-C", unpacked, "--strip-components=1").run(t)
	for _, c := range []struct{ tree, format, pattern, original string }{
		{stored(storedTree), "zip", "*.zip", storedTree},
		{unpacked, "tar.gz", storedArchive, storedArchive},
		{unpacked, "wheel", storedWheel, storedWheel},
	} {
		dist := t.TempDir()
		kiln("package", c.tree, "--format", c.format, "--name", "acme", "--version", "1.0", "-o", dist).run(t)
		packages := glob(t, dist, c.pattern)
		require.Len(t, packages, 1, c.format)
		kiln("verify", packages[0]).run(t)
		assert.NotRegexp(t, `(?m)^  [-+~] `, kiln("diff", stored(c.original), packages[0]).run(t), c.format)
	}
}

func TestStoredProjectIsBuiltOnItsLock(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	project, upstream := overlay(t, "released/0.2/project"), t.TempDir()
	testkit.Git(t, upstream, "clone", "--quiet", "--branch=main", stored("ggml.bundle"), ".")
	// The branch has moved on since the lock was written.
	require.NoError(t, os.Remove(filepath.Join(upstream, "CMakeLists.txt")))
	testkit.Commit(t, upstream)

	kiln("build", "--locked", "-o", "out").in(project).with("GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url."+upstream+".insteadOf", "GIT_CONFIG_VALUE_0=https://example.invalid/ggml").run(t)
	assert.Equal(t, testkit.Read(t, stored("project"), "kiln.lock"), testkit.Read(t, project, "kiln.lock"))
	original := readManifest(t, stored(storedTree))
	for target, isShared := range map[string]bool{"static": false, "shared": true} {
		built := readManifest(t, filepath.Join(project, "out", target))
		assert.Equal(t, original.Sources[0].Commit, built.Sources[0].Commit, target)
		assert.Equal(t, isShared, built.Request.Shared, target)
	}
}
