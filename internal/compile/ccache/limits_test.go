package ccache

import (
	"archive/tar"
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

func TestExportPastALimitIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	name := "0/0/" + strings.Repeat("a", 38)
	const endMark = 1024
	start := testkit.Read(t, archiveOf(t, "format", "1", name, "good"), Archive)
	archive := bytes.NewBufferString(start[:len(start)-endMark])
	require.NoError(t, tar.NewWriter(archive).WriteHeader(&tar.Header{Name: name + "b", Size: MaxEntrySize + 1}))

	store := Store(t.TempDir())
	_, err := store.Import(t.Context(), testkit.Write(t, t.TempDir(), map[string]string{Archive: archive.String()}))
	require.ErrorContains(t, err, "over the limit of 2 GiB")
	assert.Empty(t, testkit.List(t, string(store)))
}

func TestExportKeepsWithinTheLimits(t *testing.T) {
	entries := make([]Entry, MaxEntries+2)
	entries[0].Size, entries[1].Name = MaxEntrySize+1, "newest"
	kept := exportable(entries)
	assert.Len(t, kept, MaxEntries)
	assert.Equal(t, "newest", kept[0].Name)
}
