package ccache

import (
	"archive/tar"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/sys/files"
)

func TestAnExportCutAnywhereGivesOnlyWholeEntries(t *testing.T) {
	root := t.TempDir()
	testkit.Property(t, func(r *rapid.T) {
		require.NoError(r, os.RemoveAll(root))
		from := Store(filepath.Join(root, "from"))
		to := Store(filepath.Join(root, "to"))
		saved := filepath.Join(root, "saved")
		names := rapid.StringMatching(`[0-9a-f]/[0-9a-f]/[0-9a-f]{38}`)
		contents := rapid.MapOfN(names, rapid.StringN(1, 900, -1), 0, 4).Draw(r, "entries")
		testkit.Write(t, string(from), contents)
		unfinished := "0/0/" + strings.Repeat("a", 38) + ".tmp.x"
		testkit.Write(t, string(from), map[string]string{"0/stats": "", "ccache.conf": "", unfinished: ""})
		_, err := from.Export(t.Context(), saved, Limits{})
		require.NoError(r, err)
		archive := testkit.Read(t, saved, Archive)
		cut := rapid.OneOf(rapid.Just(len(archive)), rapid.IntRange(0, len(archive))).Draw(r, "cut")
		testkit.Write(t, saved, map[string]string{Archive: archive[:cut]})

		imported, err := to.Import(t.Context(), saved)
		if cut == len(archive) {
			require.NoError(r, err)
			require.Len(r, imported, len(contents))
		} else if err != nil {
			require.ErrorIs(r, err, ErrDamaged)
		}
		entries, err := to.Entries()
		require.NoError(r, err)
		assert.ElementsMatch(r, imported, entries)
		for _, entry := range entries {
			assert.Equal(r, contents[entry.Name], testkit.Read(t, string(to), entry.Name))
		}
	})
}

// archiveOf writes an export without Export, from alternating names and contents.
func archiveOf(t *testing.T, members ...string) string {
	var data bytes.Buffer
	w := tar.NewWriter(&data)
	for i := 0; i < len(members); i += 2 {
		header := &tar.Header{Name: members[i], Size: int64(len(members[i+1])), ModTime: time.Unix(1e9, 0)}
		require.NoError(t, w.WriteHeader(header))
		_, err := w.Write([]byte(members[i+1]))
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return testkit.Write(t, t.TempDir(), map[string]string{"kiln-ccache.tar": data.String()})
}

func TestFormatOneIsReadAndNothingElseIsWritten(t *testing.T) {
	fresh, held := "a/b/"+strings.Repeat("c", 38), "a/b/"+strings.Repeat("d", 38)
	root := t.TempDir()
	store := Store(testkit.Write(t, filepath.Join(root, "store"), map[string]string{held: "newer"}))
	_, err := store.Import(t.Context(), archiveOf(t, "format", "1", fresh, "object", held, "older"))
	require.NoError(t, err)
	assert.Equal(t, "object", testkit.Read(t, string(store), fresh))
	assert.Equal(t, "newer", testkit.Read(t, string(store), held))

	before := testkit.List(t, root)
	for _, name := range []string{"../" + fresh, "ccache.conf"} {
		_, err = store.Import(t.Context(), archiveOf(t, "format", "1", name, "x"))
		require.ErrorIs(t, err, ErrDamaged)
	}
	_, err = store.Import(t.Context(), archiveOf(t, "format", "2", "b/"+fresh, "x"))
	require.ErrorContains(t, err, "use a newer kiln")
	assert.Equal(t, before, testkit.List(t, root))
}

func TestExportKeepsFormatOne(t *testing.T) {
	name := "a/b/" + strings.Repeat("c", 38)
	store := Store(testkit.Write(t, t.TempDir(), map[string]string{name: "object"}))
	require.NoError(t, os.Chtimes(store.path(name), time.Time{}, time.Unix(1e9, 0)))
	saved := t.TempDir()
	_, err := store.Export(t.Context(), saved, Limits{})
	require.NoError(t, err)

	sum, err := files.SHA256(filepath.Join(saved, Archive))
	require.NoError(t, err)
	assert.Equal(t, "174e1f550a8ae7599d596adfb6b7ad62114ab914997a82fadca10b67bd42e278", sum)
	assert.Equal(t, "756e4b721ec462c8\n", testkit.Read(t, saved, IDFile))
}

func TestTrimKeepsTheMostRecentlyUsed(t *testing.T) {
	store := Store(t.TempDir())
	var names []string
	for age, digit := range []string{"b", "a", "c"} {
		names = append(names, "0/0/"+strings.Repeat(digit, 38))
		testkit.Write(t, string(store), map[string]string{names[age]: "0123456789"})
		used := time.Now().Add(-time.Duration(age) * time.Hour)
		require.NoError(t, os.Chtimes(store.path(names[age]), time.Time{}, used))
	}
	require.NoError(t, store.Trim(Limits{Size: 29}))
	assert.ElementsMatch(t, []string{names[0], names[1], changedMarker}, testkit.List(t, string(store)))
}
