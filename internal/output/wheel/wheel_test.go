package wheel

import (
	"archive/zip"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
)

func TestNameSurvivesItsFileName(t *testing.T) {
	const version = `[1-9](\.[0-9]){0,2}(rc[1-9])?(\.post[1-9])?(\.dev[1-9][0-9]{7})?(\+[a-z0-9]{1,5})?`
	testkit.Property(t, func(t *rapid.T) {
		tags := rapid.SliceOfN(rapid.StringMatching(`[a-z][a-z0-9_]{1,8}`), 1, 3)
		name := Name{
			Project: rapid.StringMatching(`[A-Za-z0-9]+([-_.][a-z0-9]+){0,2}`).Draw(t, "project"),
			Version: rapid.StringMatching(version).Draw(t, "version"),
			Pythons: tags.Draw(t, "pythons"), ABIs: tags.Draw(t, "abis"), Platforms: tags.Draw(t, "platforms"),
		}
		assert.Equal(t, NormalVersion(name.Version), NormalVersion("V"+NormalVersion(name.Version)))
		got, err := ParseName(name.String())
		require.NoError(t, err)
		assert.Equal(t, name.String(), got.String())
		assert.Equal(t, name.Version, got.Version)
		assert.Subset(t, got.Platforms, name.Platforms)
	})
}

func TestVersionsAreReadAsPEP440ReadsThem(t *testing.T) {
	for text, want := range map[string]string{
		"v2.9": "2.9", "2.09": "2.9", "1.2.0-RC1": "1.2.0rc1", "1-alpha": "1a0", "1.0-3": "1.0.post3", "0!1": "1",
		"2!1.0.rev_02-dev": "2!1.0.post2.dev0", "2.9+CPU-007_0a": "2.9+cpu.7.0a",
		"": "", "2.9.dev1.post2": "", "2.9+": "", "N": "", "2.9+a/b": "", "main": "", "1..2": "",
	} {
		assert.Equal(t, want, NormalVersion(text), text)
	}
}

func TestMacOSReleasesAreThoseThatPipKnows(t *testing.T) {
	for version, want := range map[string]string{
		"11.0": "11.0 11.0", "13.3": "13.0 14.0", "15.0": "15.0 15.0", "15.4": "15.0 26.0", "16.0": "15.0 26.0",
		"26.0": "26.0 26.0", "26.0.1": "26.0 27.0", "x": " ",
	} {
		earlier, later := MacOSReleases(version)
		assert.Equal(t, want, earlier+" "+later, version)
	}
}

func TestPackNamesAWheelAfterItsMetadataAndAlwaysGivesTheSameBytes(t *testing.T) {
	archive := testkit.Wheel(t, t.TempDir(), "My-Torch", "2.9.0", "\nA description\nTag: not-a-tag\n",
		map[string]string{"torch/a,b.py": "1"})
	pack := func(mode fs.FileMode) string {
		w, err := Unpack(t.Context(), archive, t.TempDir())
		require.NoError(t, err)
		require.NoError(t, os.Chmod(w.Path("torch", "a,b.py"), mode))
		require.NoError(t, os.Chtimes(w.Path("torch", "a,b.py"), time.Now(), time.Unix(int64(mode), 0)))
		w.Platforms = []string{MacOSTag("11.0")}
		packed, err := w.Pack(t.Context(), t.TempDir())
		require.NoError(t, err)
		return packed
	}
	packed := pack(0o600)
	assert.Equal(t, "my_torch-2.9.0-py3-none-macosx_11_0_arm64.whl", filepath.Base(packed))
	assert.Equal(t, testkit.Read(t, packed), testkit.Read(t, pack(0o666)))

	w, err := Unpack(t.Context(), packed, t.TempDir())
	require.NoError(t, err)
	assert.Equal(t, filepath.Base(packed), w.String())
	assert.Contains(t, testkit.Read(t, w.Path(w.Info, "RECORD")),
		`"torch/a,b.py",sha256=a4ayc_80_OGda4BO_1o_V0etpOqiLx1JwB5S3beHW0s,1`)
}

func TestAnEntryThatEscapesIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	for _, name := range []string{"../outside", "torch/../../outside", "/outside", `torch\..\..\outside`} {
		parent := t.TempDir()
		archive := testkit.Wheel(t, t.TempDir(), "torch", "1", "", map[string]string{name: "x"})
		_, err := Unpack(t.Context(), archive, filepath.Join(parent, "wheel"))
		require.ErrorContains(t, err, "outside its directory", name)
		assert.Empty(t, testkit.List(t, parent))
	}

	out, err := os.Create(filepath.Join(t.TempDir(), "link.whl"))
	require.NoError(t, err)
	w, header := zip.NewWriter(out), &zip.FileHeader{Name: "torch/lib"}
	header.SetMode(fs.ModeSymlink | 0o777)
	_, err = w.CreateHeader(header)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	require.NoError(t, out.Close())
	_, err = Unpack(t.Context(), out.Name(), t.TempDir())
	require.ErrorContains(t, err, "symbolic link")
}

func TestMetadataCannotNameAPath(t *testing.T) {
	_, err := Unpack(t.Context(), testkit.Zip(t, filepath.Join(t.TempDir(), "a.whl"), map[string]string{
		"a.dist-info/METADATA": "Name: torch\nVersion: 1/../../x\n", "a.dist-info/WHEEL": "Tag: py3-none-any\n",
	}), t.TempDir())
	require.ErrorContains(t, err, "lacks a usable name, version or tag")
}

func TestABundledLibraryIsTracedToItsOriginalName(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		stem := rapid.StringMatching(`lib[a-z+_]{1,8}(-r0|-[0-9a-f]{8})?`).Draw(t, "stem")
		ending := rapid.StringMatching(`(\.[0-9]{1,2}){0,2}\.so(\.[0-9]){0,3}`).Draw(t, "ending")
		hash := rapid.StringMatching(`[0-9a-f]{8}`).Draw(t, "hash")
		for dir, want := range map[string]Library{
			"torch.libs/":    {Path: stem + "-" + hash + ending, Original: stem + ending, Hash: hash},
			"torch/.dylibs/": {Path: stem + ending, Original: stem + ending},
		} {
			want.Path = dir + want.Path
			got, isBundled := parseLibrary(want.Path)
			assert.True(t, isBundled)
			assert.Equal(t, want, got)
			assert.Equal(t, stem, got.Name())
		}
		_, isBundled := parseLibrary("torch/lib/libtorch_" + stem + "-" + hash + ending)
		assert.False(t, isBundled)
	})
}
