package manifest

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
)

func written(t *testing.T) (Manifest, string) {
	t.Helper()
	tree := testkit.Write(t, t.TempDir(), map[string]string{"lib/a.a": "a"})
	require.NoError(t, Manifest{Request: Request{Command: "build-ggml", CMakeArgs: []string{"-DX=a\r\nb"}}}.Write(tree))
	m, err := Read(tree)
	require.NoError(t, err)
	return m, testkit.Read(t, tree, Path)
}

func TestManifestSavedAgainWithCRLFOpens(t *testing.T) {
	want, text := written(t)
	got, err := Decode(strings.NewReader(strings.ReplaceAll(text, "\n", "\r\n")))
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func TestManifestCutOffAnywhereIsRefused(t *testing.T) {
	_, text := written(t)
	testkit.Property(t, func(t *rapid.T) {
		_, err := Decode(strings.NewReader(text[:rapid.IntRange(0, len(text)-2).Draw(t, "length")]))
		require.ErrorContains(t, err, "cut off or damaged")
	})
}

type spaces struct{}

func (spaces) Read(p []byte) (int, error) { return copy(p, strings.Repeat(" ", len(p))), nil }

func TestManifestThatIsNewerEndlessOrNotOneIsRefused(t *testing.T) {
	for want, in := range map[string]io.Reader{
		"it has format 2, and this kiln reads up to 1: upgrade kiln": strings.NewReader(`{"files": {}, "format": 2}`),
		"it is over 32 MiB":        spaces{},
		"not a manifest of kiln's": strings.NewReader(`{"name": "app"}`),
	} {
		_, err := Decode(in)
		require.ErrorContains(t, err, want)
	}
}

func TestManifestWithAByteOrderMarkOpens(t *testing.T) {
	want, text := written(t)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	for _, saved := range []string{"\ufeff" + text, wide} {
		got, err := Decode(strings.NewReader(saved))
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestManifestIsRefusedExactlyPastItsCountOfValues(t *testing.T) {
	list := func(key string, count int) io.Reader {
		return strings.NewReader(`{"format": 1, "` + key + `": [{}` + strings.Repeat(",{}", count-1) + `]}`)
	}
	// The document, its format and the list are three values.
	for key, most := range map[string]int{"Files": MaxFiles, "sources": MaxValues - 3} {
		_, err := Decode(list(key, most))
		require.NoError(t, err)
		_, err = Decode(list(key, most+1))
		require.ErrorContains(t, err, "the limit for a manifest")
	}
}
