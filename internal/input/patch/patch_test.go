package patch

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
)

const lines = "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n13\n14\n15\n16\n"

// diff returns the patch from the files before to the files after.
func diff(t *testing.T, before, after map[string]string) Patch {
	t.Helper()
	dir := testkit.Write(t, t.TempDir(), before)
	testkit.Commit(t, dir)
	testkit.Commit(t, testkit.Write(t, dir, after))
	p, err := Read("fix.patch", strings.NewReader(testkit.Git(t, dir, "format-patch", "-1", "--stdout")+"\n"))
	require.NoError(t, err)
	return p
}

func TestAPatchSavedOnWindowsIsTheSamePatch(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		added := rapid.SliceOfN(rapid.StringMatching(`\+[ -~äö]{0,20}\n`), 1, 5).Draw(t, "added")
		text := "--- a/f\n+++ b/f\n@@ -0,0 +1 @@\n" + strings.Join(added, "")
		saved := strings.ReplaceAll(text, "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "end"))
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(saved)
		require.NoError(t, err)
		file := rapid.SampledFrom([]string{saved, "\ufeff" + saved, utf16}).Draw(t, "file")
		p, err := Read("a", strings.NewReader(file))
		require.NoError(t, err)
		assert.Equal(t, text, p.Text)
	})
}

func TestAPatchKeepsItsFilesOwnLineEndsAndBytes(t *testing.T) {
	before := map[string]string{"a b.bat": "a\r\nb\r\n"}
	after := map[string]string{"a b.bat": "a\r\n\xe4\r\n", "new": "\x00"}
	// A repository around the source must not take the patch's paths for its own.
	outer := t.TempDir()
	testkit.Commit(t, outer)
	dir := testkit.Write(t, filepath.Join(outer, "source"), before)
	p := diff(t, before, after)
	names, err := p.Files(t.Context(), dir)
	require.NoError(t, err)
	assert.Equal(t, []string{"a b.bat", "new"}, names)
	require.NoError(t, p.Apply(t.Context(), dir))
	for name, text := range after {
		assert.Equal(t, text, testkit.Read(t, dir, name))
	}
}

func TestAFailedPatchNamesTheFileAndTheHunk(t *testing.T) {
	edited := strings.NewReplacer("\n2\n", "\ntwo\n", "15\n", "fifteen\n").Replace(lines)
	p := diff(t, map[string]string{"a.c": lines, "b.c": lines}, map[string]string{"a.c": edited, "b.c": edited})
	apply := func(contents map[string]string) error {
		dir := testkit.Write(t, t.TempDir(), contents)
		err := p.Apply(t.Context(), dir)
		assert.Equal(t, contents["a.c"], testkit.Read(t, dir, "a.c"), "nothing is changed")
		return err
	}
	require.ErrorContains(t, apply(map[string]string{"a.c": lines, "b.c": strings.Replace(lines, "14", "x", 1)}),
		"the patch fix.patch does not apply\nb.c: hunk 2 (@@ -12,5 +12,5 @@) does not match\nrebase")
	require.ErrorContains(t, apply(map[string]string{"a.c": edited, "b.c": edited}), "already has it: remove the patch")
	require.ErrorContains(t, apply(map[string]string{"a.c": lines, "b.c": edited}),
		"b.c: hunk 1 (@@ -1,5 +1,5 @@) does not match, because upstream already has the changes to this file")
	require.ErrorContains(t, apply(map[string]string{"a.c": lines}), "b.c: No such file or directory")
}

func TestADirectoryGivesItsPatchesByName(t *testing.T) {
	const text = "--- a/f\n+++ b/f\n"
	dir := testkit.Write(t, t.TempDir(), map[string]string{
		"0002.DIFF": text, "0001.patch": text, "0000-cover-letter.patch": "Hello", "README.md": "", "._0001.patch": "",
	})
	patches, err := Load(dir)
	require.NoError(t, err)
	assert.Equal(t, []Patch{{"0001.patch", text}, {"0002.DIFF", text}}, patches)

	_, err = Load(testkit.Write(t, t.TempDir(), map[string]string{"llama/0001.patch": text}))
	require.ErrorContains(t, err, `has "llama", but no .patch or .diff file`)
	_, err = Load(testkit.Write(t, t.TempDir(), map[string]string{"page.patch": "<html>"}))
	require.ErrorContains(t, err, "the patch page.patch: it changes no file")

	zeros, err := os.Open("/dev/zero")
	require.NoError(t, err)
	defer zeros.Close()
	_, err = Read("endless", io.MultiReader(strings.NewReader(text), zeros))
	require.ErrorContains(t, err, "over the limit of 64 MiB")
}
