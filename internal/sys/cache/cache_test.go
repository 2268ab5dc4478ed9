package cache

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/sys/files"
)

func TestClaimGivesEachBuildAnEmptyDirectory(t *testing.T) {
	dir := Dir(testkit.Write(t, t.TempDir(), map[string]string{"ccache/restored": ""}))
	first, release, err := dir.Claim()
	require.NoError(t, err)
	second, releaseSecond, err := dir.Claim()
	require.NoError(t, err)
	assert.NotEqual(t, first, second)
	require.NoError(t, release())
	require.NoError(t, releaseSecond())

	testkit.Write(t, first, map[string]string{"left-by-a-killed-build": ""})
	again, release, err := dir.Claim()
	require.NoError(t, err)
	assert.Equal(t, first, again)
	assert.Empty(t, testkit.List(t, again))
	require.NoError(t, release())
}

func TestClaimLeavesSomeonesOwnDirectoryAlone(t *testing.T) {
	dir := testkit.Write(t, t.TempDir(), map[string]string{"work/0/thesis.tex": "mine"})
	require.NoError(t, files.TagAsCache(dir), "as other tools do")
	_, _, err := Dir(dir).Claim()
	require.ErrorContains(t, err, "kiln did not write")
	require.ErrorContains(t, prune(Dir(dir), nil, true), "kiln did not write")
	assert.Equal(t, []string{files.CacheTag, "work/0/thesis.tex"}, testkit.List(t, dir))
}

func TestPruneRemovesOnlyWhatKilnWrote(t *testing.T) {
	mine := map[string]string{
		"ccache/ccache.conf": "1", "git/project.git/HEAD": "", "packages/p/keep": "", "toolchains/arm-gcc/keep": "",
	}
	dir := Dir(testkit.Write(t, t.TempDir(), mine))
	testkit.Write(t, string(dir), map[string]string{"ccache/a/b/object": "", "packages/zlib-1-0.conda": ""})
	before := testkit.List(t, string(dir))
	require.ErrorContains(t, prune(dir, nil, true), "nothing was removed")
	assert.Equal(t, before, testkit.List(t, string(dir)))

	require.NoError(t, dir.adopt())
	testkit.Write(t, string(dir), map[string]string{
		"git/0123456789abcdef.git/HEAD": "", "packages/zlib-1-0/info/repodata_record.json": "",
		"toolchains/cpu-0123456789ab/cut-off": "", "work/0/left": "",
	})
	require.NoError(t, prune(dir, nil, true))
	want := append(slices.Collect(maps.Keys(mine)), files.CacheTag, Marker)
	assert.ElementsMatch(t, want, testkit.List(t, string(dir)))
}

func TestCacheWithAToolchainAndNoMarkerIsUsedAndPruned(t *testing.T) {
	const sign = "toolchains/cpu-0123456789ab/kiln-installed"
	dir := Dir(testkit.Write(t, t.TempDir(), map[string]string{sign: "", "packages/a.conda": "", "notes.txt": ""}))
	require.NoError(t, prune(dir, []string{filepath.Join(dir.Toolchains(), "cpu-0123456789ab")}, false))
	assert.Equal(t, []string{"notes.txt", sign}, testkit.List(t, string(dir)))
	_, release, err := dir.Claim()
	require.NoError(t, err)
	require.NoError(t, release())
}

func TestLocateRefusesAPathThatCcacheWouldExpand(t *testing.T) {
	t.Setenv(Variable, filepath.Join(t.TempDir(), "$cache"))
	_, err := Locate()
	assert.ErrorContains(t, err, "set KILN_CACHE_DIR to another directory")
}

func TestCompilersGoNowhereThatOthersCanWrite(t *testing.T) {
	dir, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	require.NoError(t, checkPrivate(dir))
	require.NoError(t, os.Symlink(dir, link))
	require.Error(t, checkPrivate(link))
	require.NoError(t, os.Chmod(dir, 0o777))
	require.Error(t, checkPrivate(dir))
}

func prune(dir Dir, keep []string, all bool) error {
	_, err := dir.Prune(keep, all)
	return err
}
