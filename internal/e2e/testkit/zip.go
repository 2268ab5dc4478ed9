package testkit

import (
	"archive/zip"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Zip writes an archive with the given entries and returns its path. Zip does not validate the entries' names.
func Zip(t testing.TB, path string, entries map[string]string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	out, err := os.Create(path)
	require.NoError(t, err)
	defer out.Close()
	w := zip.NewWriter(out)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		entry, err := w.Create(name)
		require.NoError(t, err)
		_, err = entry.Write([]byte(entries[name]))
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return path
}

// Wheel writes a platform-independent wheel into dir and returns its path. metadata holds extra lines for METADATA,
// and contents holds extra files.
func Wheel(t testing.TB, dir, project, version, metadata string, contents map[string]string) string {
	t.Helper()
	stem := strings.ReplaceAll(project, "-", "_") + "-" + version
	metadata = "Metadata-Version: 2.1\nName: " + project + "\nVersion: " + version + "\n" + metadata
	entries := map[string]string{
		stem + ".dist-info/METADATA": metadata,
		stem + ".dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		stem + ".dist-info/RECORD":   "",
	}
	maps.Copy(entries, contents)
	return Zip(t, filepath.Join(dir, stem+"-py3-none-any.whl"), entries)
}
