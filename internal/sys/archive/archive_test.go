package archive_test

import (
	"archive/tar"
	"archive/zip"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/sys/archive"
	"dagger/kiln/internal/sys/files"
)

// longName does not fit in a basic tar header.
var longName = "include/" + strings.Repeat("long", 40) + ".h"

// sampleTree returns the same files each time, with the given time and extra permission bits.
func sampleTree(modTime time.Time, extraMode fs.FileMode) fs.FS {
	return fstest.MapFS{
		"bin/tool":      {Data: []byte("program"), Mode: 0o700 | extraMode, ModTime: modTime},
		longName:        {Mode: 0o600 | extraMode, ModTime: modTime},
		"lib/liba.so":   {Data: []byte("liba.so.1"), Mode: fs.ModeSymlink, ModTime: modTime},
		"lib/liba.so.1": {Data: []byte("library"), Mode: 0o600 | extraMode, ModTime: modTime},
	}
}

func TestExtractTarRestoresWhatWriteTarWrote(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tree.tar")
	dir := t.TempDir()
	require.NoError(t, archive.WriteTar(path, sampleTree(time.Now(), 0)))
	require.NoError(t, archive.ExtractTar(path, dir))

	assert.Equal(t, []string{"bin/tool", longName, "lib/liba.so", "lib/liba.so.1"}, testkit.List(t, dir))
	link, err := os.Readlink(filepath.Join(dir, "lib/liba.so"))
	require.NoError(t, err)
	assert.Equal(t, "liba.so.1", link)
	assert.Equal(t, "library", testkit.Read(t, dir, "lib/liba.so.1"))
	for name, want := range map[string]fs.FileMode{"bin/tool": 0o755, "lib/liba.so.1": 0o644} {
		info, err := os.Stat(filepath.Join(dir, name))
		require.NoError(t, err)
		assert.Equal(t, want, info.Mode(), name)
	}
}

// Dagger's cache keys depend on these bytes.
func TestTarBytesDependOnlyOnNamesContentsAndTheExecutableBit(t *testing.T) {
	for _, tree := range []fs.FS{sampleTree(time.Unix(1e9, 0), 0), sampleTree(time.Now(), 0o066)} {
		path := filepath.Join(t.TempDir(), "tree.tar")
		require.NoError(t, archive.WriteTar(path, tree))
		sum, err := files.SHA256(path)
		require.NoError(t, err)
		assert.Equal(t, "3ba2a44947ddfe989259837a2466b29c342e636254fd655677a573d0ba692f97", sum)
	}
}

func TestWriteTarEntriesAppliesEachEntrysOptions(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tree.tar")
	dir := t.TempDir()
	tree := sampleTree(time.Now(), 0)
	require.NoError(t, archive.WriteTarEntries(path, tree, []archive.Entry{
		{Name: "format", Content: []byte("1")},
		{Name: "empty/"},
		{Name: "missing", Optional: true},
		{Name: "bin/tool", Mode: 0o644},
	}))
	require.NoError(t, archive.ExtractTar(path, dir))

	assert.Equal(t, []string{"bin/tool", "format"}, testkit.List(t, dir))
	assert.Equal(t, "1", testkit.Read(t, dir, "format"))
	reader := tar.NewReader(strings.NewReader(testkit.Read(t, path)))
	for _, want := range []byte{tar.TypeReg, tar.TypeDir, tar.TypeReg} {
		header, err := reader.Next()
		require.NoError(t, err)
		assert.Equal(t, want, header.Typeflag, header.Name)
	}
	info, err := os.Stat(filepath.Join(dir, "bin/tool"))
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o644), info.Mode())

	assert.ErrorIs(t, archive.WriteTarEntries(path, tree, []archive.Entry{{Name: "missing"}}), fs.ErrNotExist)
}

func TestExtractTarRejectsANameOutsideTheDirectory(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tree.tar")
	parent := t.TempDir()
	require.NoError(t, archive.WriteTarEntries(path, nil, []archive.Entry{{Name: "../outside", Content: []byte("x")}}))
	require.ErrorContains(t, archive.ExtractTar(path, filepath.Join(parent, "dir")), "outside its directory")
	assert.Empty(t, testkit.List(t, parent))
}

func TestWriteZipKeepsTheOrderAndFollowsLinks(t *testing.T) {
	names := []string{"empty/", "lib/liba.so", "bin/tool"}
	path := filepath.Join(t.TempDir(), "new", "tree.zip")
	require.NoError(t, archive.WriteZip(path, sampleTree(time.Now(), 0), names))

	reader, err := zip.OpenReader(path)
	require.NoError(t, err)
	defer reader.Close()
	var listing []string
	for _, file := range reader.File {
		listing = append(listing, file.Mode().String()+" "+file.Modified.UTC().Format(time.DateTime)+" "+file.Name)
	}
	assert.Equal(t, []string{
		"drwxr-xr-x 1980-01-02 00:00:00 empty/",
		"-rw-r--r-- 1980-01-02 00:00:00 lib/liba.so",
		"-rwxr-xr-x 1980-01-02 00:00:00 bin/tool",
	}, listing)
	content, err := fs.ReadFile(reader, "lib/liba.so")
	require.NoError(t, err)
	assert.Equal(t, "library", string(content))

	second := filepath.Join(t.TempDir(), "tree.zip")
	require.NoError(t, archive.WriteZip(second, sampleTree(time.Unix(1e9, 0), 0o066), names))
	assert.Equal(t, testkit.Read(t, path), testkit.Read(t, second))
}
