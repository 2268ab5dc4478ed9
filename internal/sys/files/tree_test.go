package files_test

import (
	"crypto/sha256"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/sys/files"
)

var sampleTree = fstest.MapFS{
	"bin/tool":      {Data: []byte("program"), Mode: 0o700},
	"empty":         {Mode: fs.ModeDir | 0o700},
	"lib/liba.so":   {Data: []byte("liba.so.1"), Mode: fs.ModeSymlink},
	"lib/liba.so.1": {Data: []byte("library"), Mode: 0o400},
}

func lstat(t *testing.T, path ...string) fs.FileInfo {
	t.Helper()
	info, err := os.Lstat(filepath.Join(path...))
	require.NoError(t, err)
	return info
}

func setUmask(t *testing.T, mask int) {
	previous := syscall.Umask(mask)
	t.Cleanup(func() { syscall.Umask(previous) })
}

func TestCopyAllKeepsLinksAndNormalizesModes(t *testing.T) {
	setUmask(t, 0o077)
	dst := t.TempDir()
	require.NoError(t, files.CopyAll(dst, sampleTree))

	assert.Equal(t, []string{"bin/tool", "lib/liba.so", "lib/liba.so.1"}, testkit.List(t, dst))
	assert.Equal(t, "library", testkit.Read(t, dst, "lib/liba.so"))
	assert.Equal(t, fs.ModeSymlink, lstat(t, dst, "lib/liba.so").Mode().Type())
	assert.Equal(t, fs.FileMode(0o755), lstat(t, dst, "bin/tool").Mode())
	assert.Equal(t, fs.FileMode(0o644), lstat(t, dst, "lib/liba.so.1").Mode())
	assert.NoDirExists(t, filepath.Join(dst, "empty"))
}

func TestCopyTreeAlsoCopiesEmptyDirectories(t *testing.T) {
	setUmask(t, 0o077)
	dst := filepath.Join(t.TempDir(), "new")
	require.NoError(t, files.CopyTree(dst, sampleTree))

	assert.Equal(t, "program", testkit.Read(t, dst, "bin/tool"))
	for _, dir := range []string{".", "bin", "empty"} {
		assert.Equal(t, fs.FileMode(0o755), lstat(t, dst, dir).Mode().Perm(), dir)
	}
}

func TestCopyAllReplacesExistingFilesWithoutWritingThroughLinks(t *testing.T) {
	outside := testkit.Write(t, t.TempDir(), map[string]string{"hard": "mine", "soft": "mine"})
	dst := testkit.Write(t, t.TempDir(), map[string]string{"lib/liba.so": "a file", "bin/other": "kept"})
	require.NoError(t, os.Link(filepath.Join(outside, "hard"), filepath.Join(dst, "bin/tool")))
	require.NoError(t, os.Symlink(filepath.Join(outside, "soft"), filepath.Join(dst, "lib/liba.so.1")))

	require.NoError(t, files.CopyAll(dst, sampleTree))

	assert.Equal(t, "program", testkit.Read(t, dst, "bin/tool"))
	assert.Equal(t, "library", testkit.Read(t, dst, "lib/liba.so"))
	assert.Equal(t, "kept", testkit.Read(t, dst, "bin/other"))
	assert.Equal(t, "mine", testkit.Read(t, outside, "hard"))
	assert.Equal(t, "mine", testkit.Read(t, outside, "soft"))
}

func TestCopyAllNeverReplacesADirectory(t *testing.T) {
	dst := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(dst, "bin/tool"), 0o755))
	require.ErrorContains(t, files.CopyAll(dst, sampleTree), "bin/tool")
	assert.DirExists(t, filepath.Join(dst, "bin/tool"))
}

func TestCopyAllReportsAMissingSource(t *testing.T) {
	missing := os.DirFS(filepath.Join(t.TempDir(), "missing"))
	assert.ErrorIs(t, files.CopyAll(t.TempDir(), missing), fs.ErrNotExist)
}

func TestCopyEntriesRenamesFilesAndTheLastEntryWins(t *testing.T) {
	dst := t.TempDir()
	entries := []files.Entry{{Name: "a/b", From: "bin/tool"}, {Name: "a/b", From: "lib/liba.so.1"}}
	require.NoError(t, files.CopyEntries(dst, sampleTree, entries))
	assert.Equal(t, []string{"a/b"}, testkit.List(t, dst))
	assert.Equal(t, "library", testkit.Read(t, dst, "a/b"))
}

func TestCopyFollowsALinkAndCopyEntryKeepsIt(t *testing.T) {
	dst := t.TempDir()
	require.NoError(t, files.Copy(filepath.Join(dst, "a/file"), sampleTree, "lib/liba.so"))
	require.NoError(t, files.CopyEntry(filepath.Join(dst, "b/link"), sampleTree, "lib/liba.so"))
	assert.Equal(t, "library", testkit.Read(t, dst, "a/file"))
	assert.Equal(t, fs.ModeSymlink, lstat(t, dst, "b/link").Mode().Type())
}

func TestCopyAndHashReturnsADigestForEachEntry(t *testing.T) {
	src := testkit.Write(t, t.TempDir(), map[string]string{"a/file": "text"})
	dst := t.TempDir()
	digests, err := files.CopyAndHash(dst, src, []files.Entry{{Name: "link", Link: "a/file"}, {Name: "a/file"}})
	require.NoError(t, err)

	sum := sha256.Sum256([]byte("text"))
	assert.Equal(t, []files.Digest{{}, {Mode: 0o644, SHA256: sum[:]}}, digests)
	assert.Equal(t, "text", testkit.Read(t, dst, "link"))
}

func TestHardLinkSharesAFileUntilItIsReplaced(t *testing.T) {
	src := testkit.Write(t, t.TempDir(), map[string]string{"a/file": "old"})
	dst := t.TempDir()
	require.NoError(t, files.HardLink(dst, src, []files.Entry{{Name: "a/file"}}))
	assert.True(t, os.SameFile(lstat(t, src, "a/file"), lstat(t, dst, "a/file")))

	require.NoError(t, files.Replace(filepath.Join(dst, "a/file"), []byte("new")))
	assert.Equal(t, "old", testkit.Read(t, src, "a/file"))
	assert.Equal(t, "new", testkit.Read(t, dst, "a/file"))
}

func TestCopyExplainsANameThatIsNotUTF8(t *testing.T) {
	err := files.Copy(filepath.Join(t.TempDir(), "copy"), os.DirFS(t.TempDir()), "caf\xe9")
	assert.ErrorContains(t, err, "is not UTF-8: rename it")
}
