package patch

import (
	"fmt"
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
		text := fmt.Sprintf("--- a/f\n+++ b/f\n@@ -0,0 +1,%d @@\n", len(added)) + strings.Join(added, "")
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
	names, err := p.Apply(t.Context(), dir)
	require.NoError(t, err)
	assert.Equal(t, []string{"a b.bat", "new"}, names)
	for name, text := range after {
		assert.Equal(t, text, testkit.Read(t, dir, name))
	}
}

func TestAFailedPatchNamesTheFileAndTheHunk(t *testing.T) {
	edited := strings.NewReplacer("\n2\n", "\ntwo\n", "15\n", "fifteen\n").Replace(lines)
	p := diff(t, map[string]string{"a.c": lines, "b.c": lines}, map[string]string{"a.c": edited, "b.c": edited})
	apply := func(contents map[string]string) error {
		dir := testkit.Write(t, t.TempDir(), contents)
		_, err := p.Apply(t.Context(), dir)
		assert.Equal(t, contents["a.c"], testkit.Read(t, dir, "a.c"), "nothing is changed")
		return err
	}
	require.ErrorContains(t, apply(map[string]string{"a.c": lines, "b.c": strings.Replace(lines, "14", "x", 1)}),
		"the patch fix.patch does not apply\nb.c: hunk 2 (@@ -12,5 +12,5 @@) does not match\nrebase")
	require.ErrorContains(t, apply(map[string]string{"a.c": edited, "b.c": edited}), "already has it: remove the patch")
	require.ErrorContains(t, apply(map[string]string{"a.c": lines, "b.c": edited}),
		"b.c: hunk 1 (@@ -1,5 +1,5 @@) does not match, because upstream already has the changes to this file")
	require.ErrorContains(t, apply(map[string]string{"a.c": lines}), "b.c: the source has no such file")
}

func TestAHunkGoesWhereItsAuthorMeantOrIsRefused(t *testing.T) {
	const names, hunk = "--- a/d/f\n+++ b/d/f\n", "@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n"
	const crlf = "a\r\nb\r\nc\r\n"
	for _, c := range []struct{ before, patch, want string }{
		{"x\na\nb\nc\ny\n", names + hunk, "x\na\nB\nc\ny\n"},
		{"a\nb\nc\n", names + strings.TrimSuffix(hunk, "\n"), "a\nB\nc\n"},
		{"a\nb\nc\n", "--- d/f.orig\n+++ d/f\n" + hunk, "a\nB\nc\n"},
		{"a\nb\nc\n", "--- d/f\n+++ d/f.new\n" + hunk, "a\nB\nc\n"},
		{"a\nb\nc\n", names + hunk + names + "@@ -2,2 +2,2 @@\n B\n-c\n+C\n", "a\nB\nC\n"},
		{"a\nb\n\n", names + "@@ -1,3 +1,3 @@\n a\n-b\n+B\n", "a\nB\n\n"},
		{crlf, names + hunk, "a\r\nB\r\nc\r\n"},
		{crlf, strings.ReplaceAll(names+hunk, "\n", "\r\n"), "a\r\nB\r\nc\r\n"},
		{"x\na\nb\nc\na\nb\nc\n", names + hunk, "matches both line 2 and line 5"},
		{"a\nb\nc\n", names + "@@ -1,0 +2 @@\n+new\n", "has no lines of context"},
		{"a\nb\nc\n", names + hunk + "+by hand\n", "line 8 is past the end of its hunk"},
		{"a\nb\nc\n", names + strings.Replace(hunk, "+B\n", "+B\n+by hand\n+too\n", 1), "does not fit the counts"},
		{"a\nb\nc\n", names + hunk + "Only in b/d: new.h\n", "save the patch with `diff -ruN`"},
		{"a\nb\nc\n", "--- a/f\n+++ b/f\n" + hunk, "the source has this file only in d/"},
		{"a\nb\nc\n", "--- a/../f\n+++ b/../f\n" + hunk, "outside the source"},
		{"a\n", names + "@@ -1 +1 @@\n-a\n+a\n", "already has it"},
		{"x\n\nf\n", names + "@@ -2,2 +2,4 @@\n \n+new\n+\n f\n", "x\n\nnew\n\nf\n"},
		{"x\n\nnew\n\nf\n", names + "@@ -2,2 +2,4 @@\n \n+new\n+\n f\n", "already has it"},
		{"", "diff --git a/d/f b/d/f\nindex 1..2 100644\nBinary files a/d/f and b/d/f differ\n", "git diff --binary"},
		{"", "diff --git a/ggml b/ggml\nindex 1..2 160000\n", "only a commit for the submodule ggml"},
	} {
		dir := testkit.Write(t, t.TempDir(), map[string]string{"d/f": c.before})
		p, err := Read("fix.patch", strings.NewReader(c.patch))
		if err == nil {
			_, err = p.Apply(t.Context(), dir)
		}
		if strings.HasSuffix(c.want, "\n") {
			require.NoError(t, err, c.patch)
			assert.Equal(t, c.want, testkit.Read(t, dir, "d/f"))
		} else {
			require.ErrorContains(t, err, c.want, c.patch)
		}
	}
}

func TestEachFileOfADirectoryIsAppliedOrAccountedFor(t *testing.T) {
	const text = "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n"
	load := func(contents map[string]string, more ...string) (string, error) {
		dir := testkit.Write(t, t.TempDir(), contents)
		paths := []string{dir}
		for _, name := range more {
			paths = append(paths, filepath.Join(dir, name))
		}
		set, err := Load(paths...)
		var names []string
		for _, p := range set.Patches {
			names = append(names, p.Name)
		}
		return fmt.Sprint(names, set.Skipped), err
	}
	for want, contents := range map[string]map[string]string{
		"[1.patch 2.DIFF 3.patch.txt fix readme-fix.patch] [4.patch.disabled, which is turned off " +
			"LICENSE, which has no diff]": {
			"2.DIFF": text, "1.patch": text, "0000-cover-letter.patch": "Hello", "README.md": text, "._1.patch": "",
			"3.patch.txt": text, "fix": text, "readme-fix.patch": text, "4.patch.disabled": text, "LICENSE": "MIT",
		},
		"[z.patch a.patch] [off.patch, which is turned off old/b.patch, which is turned off]": {
			"series":  "\ufeffz.patch -p1\r\n\r\nsub/a.patch # why\r\n#off.patch\r\n",
			"z.patch": text, "sub/a.patch": text, "off.patch": text, "old/b.patch": text,
		},
	} {
		got, err := load(contents)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	_, err := load(map[string]string{"1.patch": text + "\n", "cuda/2.patch": text}, "cuda")
	require.NoError(t, err)
	got, err := load(map[string]string{"1.patch": text, "2.patch": text}, "1.patch")
	require.NoError(t, err)
	assert.Equal(t, "[1.patch 2.patch] [the second 1.patch, which is the same patch]", got)
	for want, contents := range map[string]map[string]string{
		"llama/1.patch is in a subdirectory":       {"llama/1.patch": text},
		"the patch page.patch: it changes no file": {"page.patch": "<html>"},
		"has no patch, but main.c":                 {"main.c": "int x;"},
		"fix.txt has a diff":                       {"fix.txt": text},
		"b.patch is not in the file series":        {"series": "a.patch", "a.patch": text, "b.patch": text},
		`has the line "a.patch -R"`:                {"series": "a.patch -R", "a.patch": text},
	} {
		_, err := load(contents)
		require.ErrorContains(t, err, want)
	}
}

func TestAnEndlessPatchIsRefused(t *testing.T) {
	const text = "--- a/f\n+++ b/f\n"
	zeros, err := os.Open("/dev/zero")
	require.NoError(t, err)
	defer zeros.Close()
	_, err = Read("endless", io.MultiReader(strings.NewReader(text), zeros))
	require.ErrorContains(t, err, "over the limit of 64 MiB")
}
