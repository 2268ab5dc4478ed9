package wheel

import (
	"archive/zip"
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/sys/archive"
	"dagger/kiln/internal/sys/files"
)

func TestArchivePastALimitIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	for want, c := range map[string]struct {
		name  string
		count int
		size  uint64
	}{
		"entries, over the limit of 200000":     {"a", archive.MaxEntries + 1, 0},
		"list of entries is over the limit":     {strings.Repeat("a", 60_000), 600, 0},
		"unpacked size is over the limit of 32": {"a", 3, archive.MaxUnpackedSize / 2},
		"over the limit of 8.0 MiB":             {"a.dist-info/metadata", 1, 9 << 20},
	} {
		var data bytes.Buffer
		w := zip.NewWriter(&data)
		for i := range c.count {
			name := c.name
			if i > 0 {
				name = fmt.Sprint(name, i)
			}
			_, err := w.CreateRaw(&zip.FileHeader{Name: name, UncompressedSize64: c.size})
			require.NoError(t, err)
		}
		require.NoError(t, w.Close())
		file, dir := filepath.Join(t.TempDir(), "a.whl"), t.TempDir()
		require.NoError(t, files.Write(file, data.Bytes()))
		require.ErrorContains(t, Unzip(t.Context(), file, dir), want)
		assert.Empty(t, testkit.List(t, dir))
	}
}
