package archive_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/sys/archive"
	"dagger/kiln/internal/sys/files"
)

// entry is a member as any program could write it. text is a file's content or a link's target.
type entry struct {
	name string
	mode fs.FileMode
	text string
}

func tarOf(t require.TestingT, entries []entry) []byte {
	var data bytes.Buffer
	out := tar.NewWriter(&data)
	for _, e := range entries {
		header := &tar.Header{Name: e.name, Mode: int64(e.mode.Perm()), Linkname: e.text}
		var content []byte
		switch e.mode.Type() {
		case fs.ModeDir:
			header.Typeflag = tar.TypeDir
		case fs.ModeSymlink:
			header.Typeflag = tar.TypeSymlink
		case fs.ModeIrregular:
			header.Typeflag = tar.TypeLink
		default:
			header.Linkname, header.Size, content = "", int64(len(e.text)), []byte(e.text)
		}
		require.NoError(t, out.WriteHeader(header))
		_, err := out.Write(content)
		require.NoError(t, err)
	}
	require.NoError(t, out.Close())
	return data.Bytes()
}

func tarGzipOf(t require.TestingT, entries []entry) []byte {
	var data bytes.Buffer
	out := gzip.NewWriter(&data)
	_, err := out.Write(tarOf(t, entries))
	require.NoError(t, err)
	require.NoError(t, out.Close())
	return data.Bytes()
}

func zipOf(t require.TestingT, entries []entry) []byte {
	var data bytes.Buffer
	out := zip.NewWriter(&data)
	for _, e := range entries {
		header := &zip.FileHeader{Name: e.name}
		header.SetMode(e.mode)
		content, err := out.CreateHeader(header)
		require.NoError(t, err)
		_, err = content.Write([]byte(e.text))
		require.NoError(t, err)
	}
	require.NoError(t, out.Close())
	return data.Bytes()
}

type format struct {
	encode  func(require.TestingT, []entry) []byte
	extract func(ctx context.Context, file, dir string) error
}

var formats = map[string]format{
	"tar": {tarOf, func(_ context.Context, file, dir string) error { return archive.ExtractTar(file, dir) }},
	"tar.gz": {tarGzipOf, func(ctx context.Context, file, dir string) error {
		_, err := archive.ExtractTarGzip(ctx, file, dir, archive.DownwardLinks)
		return err
	}},
	"zip": {zipOf, func(ctx context.Context, file, dir string) error {
		in, err := archive.OpenZip(file)
		if err != nil {
			return err
		}
		defer in.Close()
		_, err = in.Extract(ctx, dir, archive.DownwardLinks)
		return err
	}},
}

// unpack extracts the entries into dir, which is deep enough that the tests' names and links stay in a directory of
// the test's own. It checks that nothing beside dir has changed, and that dir was not replaced.
func (f format) unpack(ctx context.Context, t require.TestingT, top string, entries ...entry) (dir string, err error) {
	require.NoError(t, os.RemoveAll(top))
	const parent = "1/2/3/4/5/6/7/8/9/10/11/12/13/14/15/16/17/18/19/20/21/22/23/24"
	file, dir := filepath.Join(top, "archive"), filepath.Join(top, parent, "dir")
	require.NoError(t, files.Write(file, f.encode(t, entries)))
	require.NoError(t, files.Write(filepath.Join(top, parent, "a"), []byte("neighbour")))
	before := contents(t, top)
	err = f.extract(ctx, file, dir)
	after := contents(t, top)
	for name := range after {
		if strings.HasPrefix(name, parent+"/dir/") {
			delete(after, name)
		}
	}
	require.Equal(t, before, after)
	return dir, err
}

// contents returns the files and links below dir, by name.
func contents(t require.TestingT, dir string) map[string]entry {
	fsys := os.DirFS(dir)
	names, err := files.List(fsys)
	require.NoError(t, err)
	found := map[string]entry{}
	for _, name := range names {
		info, err := fs.Lstat(fsys, name)
		require.NoError(t, err)
		if info.Mode().Type() == fs.ModeSymlink {
			target, err := fs.ReadLink(fsys, name)
			require.NoError(t, err)
			found[name] = entry{name, fs.ModeSymlink, target}
			continue
		}
		text, err := fs.ReadFile(fsys, name)
		require.NoError(t, err)
		found[name] = entry{name, info.Mode(), string(text)}
	}
	return found
}

// expected returns what contents must find after the entries were extracted.
func expected(entries []entry) map[string]entry {
	want := map[string]entry{}
	for _, e := range entries {
		e.name = path.Clean(e.name)
		if e.mode.IsRegular() {
			e.mode = files.Mode(e.mode)
		}
		if !e.mode.IsDir() {
			want[e.name] = e
		}
	}
	return want
}

func entriesOf(names, targets *rapid.Generator[string]) *rapid.Generator[entry] {
	return rapid.Custom(func(t *rapid.T) entry {
		modes := []fs.FileMode{0o600, 0o777, fs.ModeSymlink, fs.ModeDir}
		e := entry{name: names.Draw(t, "name"), mode: rapid.SampledFrom(modes).Draw(t, "mode")}
		if e.mode.IsRegular() {
			e.text = rapid.String().Draw(t, "content")
		} else if !e.mode.IsDir() {
			e.text = targets.Draw(t, "target")
		}
		return e
	})
}

func TestATreeIsExtractedExactlyInAnyOrder(t *testing.T) {
	names := rapid.StringMatching(`(\./)?([ab]/){0,3}[c-eä ]{1,2}`)
	trees := rapid.SliceOfNDistinct(entriesOf(names, rapid.StringMatching(`([ab]/)?[a-e]`)), 0, 12,
		func(e entry) string { return path.Clean(e.name) })
	for name, f := range formats {
		t.Run(name, func(t *testing.T) {
			top := t.TempDir()
			testkit.Property(t, func(r *rapid.T) {
				entries := trees.Draw(r, "entries")
				dir, err := f.unpack(t.Context(), r, top, entries...)
				require.NoError(r, err)
				assert.Equal(r, expected(entries), contents(r, dir))
			})
		})
	}
}

// The few names make entries collide, and pass through each other's links.
func TestAnyArchiveIsExtractedExactlyOrRefusedAndStaysInItsDirectory(t *testing.T) {
	paths := rapid.StringMatching(`(a|b|\.|\.\.)(/(a|b|\.|\.\.)){0,2}`)
	names := rapid.OneOf(rapid.StringMatching(`[ab](/[ab]){0,2}`), paths)
	for name, f := range formats {
		t.Run(name, func(t *testing.T) {
			top := t.TempDir()
			accepted, refused := 0, 0
			testkit.Property(t, func(r *rapid.T) {
				entries := rapid.SliceOfN(entriesOf(names, paths), 1, 5).Draw(r, "entries")
				dir, err := f.unpack(t.Context(), r, top, entries...)
				if err != nil {
					refused++
					return
				}
				accepted++
				assert.Equal(r, expected(entries), contents(r, dir))
				if name != "tar" {
					assertLinksStayInside(r, dir)
				}
			})
			assert.Positive(t, accepted)
			assert.Positive(t, refused)
		})
	}
}

func assertLinksStayInside(t require.TestingT, dir string) {
	dir, err := filepath.EvalSymlinks(dir)
	require.NoError(t, err)
	for name := range contents(t, dir) {
		// A dangling link or a loop leads nowhere.
		if target, err := filepath.EvalSymlinks(filepath.Join(dir, name)); err == nil {
			_, isInside := files.Within(dir, target)
			assert.True(t, isInside, name)
		}
	}
}

func TestARefusalNamesItsCause(t *testing.T) {
	link := func(name, target string) entry { return entry{name, fs.ModeSymlink, target} }
	const all, untrusted = "tar tar.gz zip", "tar.gz zip"
	for _, c := range []struct {
		formats, want string
		entries       []entry
	}{
		{all, `"../a" would be written outside`, []entry{{name: "../a"}}},
		{all, `"." would replace the directory`, []entry{link(".", "a")}},
		{all, `"a/.." would replace the directory`, []entry{{name: "a/.."}}},
		{untrusted, `"caf\xe9" is not UTF-8`, []entry{{name: "caf\xe9"}}},
		{all, `"./a" twice`, []entry{{name: "a"}, {name: "./a"}}},
		{all, "file exists", []entry{link("a", "."), link("a/b", "c")}},
		{"tar", "file exists", []entry{link("b", ".."), {name: "b/a"}}},
		{"tar tar.gz", `"b" is neither a file nor`, []entry{{name: "a"}, {"b", fs.ModeIrregular, "a"}}},
		{untrusted, `"b" could lead outside`, []entry{link("a", "."), link("b", "a/../a")}},
		{untrusted, "over the limit of 255 bytes", []entry{link("a", strings.Repeat("a/", 128)+"a")}},
		{"zip", "would be written outside", []entry{{name: `..\a`}}},
	} {
		for name := range strings.FieldsSeq(c.formats) {
			_, err := formats[name].unpack(t.Context(), t, t.TempDir(), c.entries...)
			assert.ErrorContains(t, err, c.want, name)
		}
	}
}

func TestAStepsOutputKeepsAnyLinkAndAnyName(t *testing.T) {
	entries := []entry{
		{"up", fs.ModeSymlink, "../a"}, {"long", fs.ModeSymlink, strings.Repeat("a/", 200)}, {name: `a\b`},
	}
	dir, err := formats["tar"].unpack(t.Context(), t, t.TempDir(), entries...)
	require.NoError(t, err)
	assert.Equal(t, expected(entries), contents(t, dir))
}

func TestATarGzipWithTooManyEntriesIsRefused(t *testing.T) {
	entries := make([]entry, archive.MaxEntries+1)
	for i := range entries {
		entries[i] = entry{name: fmt.Sprint(i), mode: fs.ModeDir}
	}
	_, err := formats["tar.gz"].unpack(t.Context(), t, t.TempDir(), entries...)
	require.ErrorContains(t, err, "over the limit of 200000 entries")
}

func TestExtractionStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, name := range []string{"tar.gz", "zip"} {
		_, err := formats[name].unpack(ctx, t, t.TempDir(), entry{name: "a", text: "content"})
		require.ErrorIs(t, err, context.Canceled, name)
	}
}

func FuzzExtractor(f *testing.F) {
	seed := []entry{{"a", fs.ModeSymlink, "."}, {"d/b", 0o755, "text"}, {"a/../a", 0o644, ""}}
	for count := range seed {
		f.Add(tarOf(f, seed[:count+1]))
		f.Add(zipOf(f, seed[:count+1]))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		// A mutation of compressed bytes would only break their checksum.
		var compressed bytes.Buffer
		w, _ := gzip.NewWriterLevel(&compressed, gzip.NoCompression)
		_, err := w.Write(data)
		require.NoError(t, errors.Join(err, w.Close()))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second) // a sparse file can be 32 GiB
		defer cancel()
		for name, content := range map[string][]byte{"zip": data, "tar.gz": compressed.Bytes()} {
			given := format{func(require.TestingT, []entry) []byte { return content }, formats[name].extract}
			if dir, err := given.unpack(ctx, t, t.TempDir()); err == nil {
				assertLinksStayInside(t, dir)
			}
		}
	})
}
