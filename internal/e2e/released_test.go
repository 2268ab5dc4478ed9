package e2e

import (
	"archive/tar"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/spec"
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
	assert.Contains(t, reproduce.with(stubMicromamba(t)).fail(t), `its toolchain "zig" cannot be installed`)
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
