package outdir

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/manifest"
)

func newTree(t *testing.T, file string) string {
	tree := testkit.Write(t, t.TempDir(), map[string]string{file: file})
	require.NoError(t, manifest.Manifest{}.Write(tree))
	return tree
}

func replace(out, tree string) error { return Dir{Path: out}.Replace(tree) }

func TestReplaceLeavesOnlyTheNewTreeWhateverTheUmask(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	parent := t.TempDir()
	out := filepath.Join(parent, "new", "out")
	require.NoError(t, replace(out, newTree(t, "lib/old.a")))
	require.NoError(t, replace(out+"/", newTree(t, "lib/new.a")))
	assert.Equal(t, []string{"new/out/lib/new.a", "new/out/" + manifest.Path}, testkit.List(t, parent))
	for name, want := range map[string]os.FileMode{".": 0o755, "lib": 0o755, "lib/new.a": 0o644} {
		info, err := os.Stat(filepath.Join(out, name))
		require.NoError(t, err)
		assert.Equal(t, want, info.Mode().Perm(), name)
	}
}

func TestTheDirectoryIsNeverAbsent(t *testing.T) {
	out, tree := t.TempDir(), newTree(t, "lib/a.a")
	require.NoError(t, replace(out, tree))
	var done, absent atomic.Bool
	var reader sync.WaitGroup
	reader.Go(func() {
		for !done.Load() {
			if _, err := os.Stat(out); err != nil {
				absent.Store(true)
			}
		}
	})
	for range 100 {
		require.NoError(t, replace(out, tree))
	}
	done.Store(true)
	reader.Wait()
	assert.False(t, absent.Load())
}

func TestReplaceGoesThroughALink(t *testing.T) {
	dir, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(dir, link))
	require.NoError(t, replace(link, newTree(t, "lib/a.a")))
	assert.FileExists(t, filepath.Join(dir, "lib/a.a"))
}

func TestReplaceInTwoSteps(t *testing.T) {
	parent := testkit.Write(t, t.TempDir(), map[string]string{"out/old": "", "next/new": ""})
	require.NoError(t, replaceInTwoSteps(filepath.Join(parent, "next"), filepath.Join(parent, "out")))
	assert.Equal(t, []string{"out/new"}, testkit.List(t, parent))
}

func TestNothingOfTheUsersIsLost(t *testing.T) {
	for want, out := range map[string]string{
		"kiln did not write it":  testkit.Write(t, t.TempDir(), map[string]string{"notes.txt": ""}),
		"holds lib/mine.a":       testkit.Write(t, newTree(t, "lib/a.a"), map[string]string{"lib/mine.a": ""}),
		"cannot tell whether":    testkit.Write(t, t.TempDir(), map[string]string{manifest.Path: `{"format": 1, "fi`}),
		"upgrade kiln":           testkit.Write(t, t.TempDir(), map[string]string{manifest.Path: `{"format": 99}`}),
		"not a manifest of kiln": testkit.Write(t, t.TempDir(), map[string]string{manifest.Path: `{}`}),
	} {
		before := testkit.List(t, out)
		require.ErrorContains(t, replace(out, newTree(t, "lib/b.a")), want)
		assert.Equal(t, before, testkit.List(t, out))
	}
	require.ErrorContains(t, Dir{Path: filepath.Join(newTree(t, "file"), "file")}.Check(), "is a file")
	t.Chdir(t.TempDir())
	assert.ErrorContains(t, Dir{Path: "."}.Check(), "working directory")
}

func TestEditedFileIsReplacedOnlyByForce(t *testing.T) {
	out := testkit.Write(t, newTree(t, "include/a.h"), map[string]string{"include/a.h": "my patch"})
	require.ErrorContains(t, Dir{Path: out}.Check(), "in include/a.h: save them and add --force")
	require.Error(t, replace(out, newTree(t, "lib/b.a")))
	assert.Equal(t, "my patch", testkit.Read(t, out, "include/a.h"))

	forced := Dir{Path: out, Force: true}
	require.NoError(t, forced.Replace(newTree(t, "lib/b.a")))
	assert.Equal(t, []string{"lib/b.a", manifest.Path}, testkit.List(t, out))
	assert.NoDirExists(t, filepath.Join(out, "include"))

	require.NoError(t, os.Chmod(filepath.Join(out, "lib/b.a"), 0o755))
	require.NoError(t, Dir{Path: out}.Check(), "a changed mode is not an edit")
	require.NoError(t, os.Remove(filepath.Join(out, "lib/b.a")))
	require.NoError(t, Dir{Path: out}.Check())
	require.NoError(t, os.Symlink("/my/own.a", filepath.Join(out, "lib/b.a")))
	require.ErrorContains(t, Dir{Path: out}.Check(), "lib/b.a")

	testkit.Write(t, out, map[string]string{"notes.txt": ""})
	assert.ErrorContains(t, forced.Check(), "holds notes.txt", "kiln never wrote that")
}

func TestBystandersAndTheModeAreKept(t *testing.T) {
	// With lost+found the directory is a file system's root, whose content is replaced in place.
	for _, bystander := range []string{".gitkeep", "lost+found/#12"} {
		out := testkit.Write(t, t.TempDir(), map[string]string{bystander: "", ".gitignore": "*"})
		require.NoError(t, os.Chmod(out, 0o700))
		require.NoError(t, replace(out, newTree(t, "lib/old.a")))
		testkit.Write(t, out, map[string]string{"lib/.DS_Store": "view"})
		require.NoError(t, os.Mkdir(filepath.Join(out, "models"), 0o755))
		require.NoError(t, replace(out, newTree(t, "bin/new")))

		assert.ElementsMatch(t, []string{bystander, ".gitignore", "lib/.DS_Store", "bin/new", manifest.Path},
			testkit.List(t, out))
		assert.Equal(t, "*", testkit.Read(t, out, ".gitignore"))
		assert.DirExists(t, filepath.Join(out, "models"))
		info, err := os.Stat(out)
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o700), info.Mode().Perm())
	}
}

func TestOddPathsWorkOrAreRefusedFirst(t *testing.T) {
	parent := testkit.Write(t, t.TempDir(), map[string]string{"file": ""})
	require.NoError(t, os.Symlink("not/yet", filepath.Join(parent, "dangling")))
	require.NoError(t, os.Symlink("loop", filepath.Join(parent, "loop")))
	for _, name := range []string{"dangling", strings.Repeat("long", 63)} {
		require.NoError(t, replace(filepath.Join(parent, name), newTree(t, "lib/a.a")))
		assert.FileExists(t, filepath.Join(parent, name, "lib/a.a"))
	}
	assert.DirExists(t, filepath.Join(parent, "not/yet"))
	for _, name := range []string{"loop", "file/out", strings.Repeat("long", 64)} {
		assert.ErrorContains(t, Dir{Path: filepath.Join(parent, name)}.Check(), "name another", name)
	}
}
