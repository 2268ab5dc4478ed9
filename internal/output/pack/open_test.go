package pack

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/manifest"
)

func tarOf(t *testing.T, headers ...tar.Header) []byte {
	var data bytes.Buffer
	compressed := gzip.NewWriter(&data)
	out := tar.NewWriter(compressed)
	for _, header := range append([]tar.Header{{Name: "top/" + manifest.Path}}, headers...) {
		require.NoError(t, out.WriteHeader(&header))
	}
	_ = out.Close() // fails if a header has promised content
	require.NoError(t, compressed.Close())
	return data.Bytes()
}

func open(t *testing.T, data []byte) (string, error) {
	dir := testkit.Write(t, t.TempDir(), map[string]string{"a.TAR.GZ": string(data)})
	return Open(t.Context(), filepath.Join(dir, "a.TAR.GZ"), filepath.Join(dir, "unpacked"))
}

func TestOpenRefusesWhatKilnNeverPacks(t *testing.T) {
	link := func(target string) tar.Header {
		return tar.Header{Name: "top/link", Typeflag: tar.TypeSymlink, Linkname: target}
	}
	for want, headers := range map[string][]tar.Header{
		"would be written outside":    {{Name: "top/../../a"}},
		"could lead outside":          {link("../..")},
		"file exists":                 {link("a"), {Name: "top/link/a"}},
		"would replace the directory": {{Name: ".", Typeflag: tar.TypeSymlink, Linkname: "0"}},
		"twice":                       {{Name: "top/a"}, {Name: "./top/a"}},
		"neither a file nor":          {{Name: "top/a", Typeflag: tar.TypeFifo}},
		"over the limit of 32 GiB":    {{Name: "top/a", Size: 1 << 40}},
		"beside its tree":             {{Name: "install.sh"}},
		"has 2 manifests":             {{Name: "other/" + manifest.Path}},
	} {
		_, err := open(t, tarOf(t, headers...))
		require.ErrorContains(t, err, want)
	}
}

func TestOpenRefusesAnArchiveThatIsCutOff(t *testing.T) {
	data := tarOf(t, tar.Header{Name: "top/link", Typeflag: tar.TypeSymlink, Linkname: "share"})
	tree, err := open(t, data)
	require.NoError(t, err)
	target, err := os.Readlink(filepath.Join(tree, "link"))
	require.NoError(t, err)
	assert.Equal(t, "share", target)
	testkit.Property(t, func(r *rapid.T) {
		_, err := open(t, data[:rapid.IntRange(0, len(data)-1).Draw(r, "length")])
		require.ErrorContains(r, err, "get the package again")
	})
}
