package cache

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/testkit"
)

func TestClaimGivesEachBuildAnEmptyFolder(t *testing.T) {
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

func TestClaimLeavesSomeonesOwnFolderAlone(t *testing.T) {
	dir := testkit.Write(t, t.TempDir(), map[string]string{"work/0/thesis.tex": "mine"})
	_, _, err := Dir(dir).Claim()
	require.ErrorContains(t, err, "kiln did not write")
	assert.Equal(t, []string{"work/0/thesis.tex"}, testkit.List(t, dir))
}

func TestLocateRefusesAPathThatCompilersCannotUse(t *testing.T) {
	t.Setenv(Variable, filepath.Join(t.TempDir(), "my cache"))
	_, err := Locate()
	assert.ErrorContains(t, err, "set KILN_CACHE_DIR to another folder")
}

func TestPruneWaitsForABuildThatHoldsOnlyItsWorkFolder(t *testing.T) {
	dir := Dir(t.TempDir())
	require.NoError(t, dir.adopt())
	require.NoError(t, os.Mkdir(dir.Work(0), 0o755))
	lock := flock.New(dir.Work(0) + ".lock")
	require.NoError(t, lock.Lock())
	require.ErrorIs(t, dir.Prune(nil, true), ErrInUse)
	assert.DirExists(t, dir.Work(0))

	require.NoError(t, lock.Unlock())
	require.NoError(t, dir.Prune(nil, true))
	assert.NoDirExists(t, dir.Work(0))
}
