package source

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

func TestSnapshotTakesOnlyTheSource(t *testing.T) {
	src := testkit.Write(t, t.TempDir(), map[string]string{
		"CMakeLists.txt": "", "cmake/build-info.cmake": "", "src/models/llama.cpp": "",
		".git/HEAD": "", "ggml/.git": "", "build/bin/llama-cli": "", "models/7b.gguf": "", "models/ggml-base.bin": "",
		"cmake-debug/CMakeCache.txt": "", "out/share/kiln/manifest.json": "", "cache/CACHEDIR.TAG": "",
		".venv/bin/python": "", ".env": "", "weights/a.pth": "", "LICENSE~": "", "src/._a.h": "", "caf\xe9/a": "",
	})
	require.NoError(t, os.Symlink("../CMakeLists.txt", filepath.Join(src, "cmake", "inside")))
	require.NoError(t, os.Symlink("../..", filepath.Join(src, "cmake", "outside")))
	dst := t.TempDir()
	copied, err := Snapshot(src, dst, Ignored)
	require.NoError(t, err)
	want := []string{"CMakeLists.txt", "cmake/build-info.cmake", "cmake/inside", "src/models/llama.cpp"}
	assert.Equal(t, want, testkit.List(t, dst))
	assert.Regexp(t, `^"cache", .* CACHEDIR.TAG.*\n"caf\\xe9", .* UTF-8.*\n"cmake/outside", .* link .*\n`+
		`"cmake-debug", .* CMakeCache.txt.*\n"out", .*$`, strings.Join(copied.LeftOut, "\n"))
}

// Manifests of every release hold this hash, and reproduce compares it.
func TestSnapshotHashKeepsItsFormat(t *testing.T) {
	src := testkit.Write(t, t.TempDir(), map[string]string{"a/b": "1", "a.c": "2"})
	require.NoError(t, os.Symlink("a/b", filepath.Join(src, "link")))
	sum, err := Snapshot(src, t.TempDir(), Ignored)
	require.NoError(t, err)
	records := fmt.Sprintf("644 %x a/b\x00644 %x a.c\x00link a/b\x00link\x00",
		sha256.Sum256([]byte("1")), sha256.Sum256([]byte("2")))
	assert.Equal(t, fmt.Sprintf("%x", sha256.Sum256([]byte(records))), sum.SHA256)
}

func TestSnapshotHashFollowsNamesContentsAndTheExecutableBit(t *testing.T) {
	hash := func(name, text string, mode os.FileMode) string {
		src := testkit.Write(t, t.TempDir(), map[string]string{name: text})
		require.NoError(t, os.Chmod(filepath.Join(src, name), mode))
		sum, err := Snapshot(src, t.TempDir(), Ignored)
		require.NoError(t, err)
		return sum.SHA256
	}
	first := hash("a", "text", 0o644)
	assert.Equal(t, first, hash("a", "text", 0o400))
	assert.NotEqual(t, first, hash("b", "text", 0o644))
	assert.NotEqual(t, first, hash("a", "other", 0o644))
	assert.NotEqual(t, first, hash("a", "text", 0o755))
}

func TestShareLinksTheFilesThatSnapshotWouldCopy(t *testing.T) {
	src := testkit.Write(t, t.TempDir(), map[string]string{"src/a.c": "", ".env": "", ".git/HEAD": ""})
	dst := t.TempDir()
	require.NoError(t, Share(src, dst))
	assert.Equal(t, []string{"src/a.c"}, testkit.List(t, dst))

	original, err := os.Stat(filepath.Join(src, "src/a.c"))
	require.NoError(t, err)
	shared, err := os.Stat(filepath.Join(dst, "src/a.c"))
	require.NoError(t, err)
	assert.True(t, os.SameFile(original, shared))
}
