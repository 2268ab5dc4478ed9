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

// Zip writes an archive with those entries, whatever their names, and returns its path.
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

// Wheel writes a wheel for every platform into dir, with more lines of metadata and those files, and returns its path.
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
