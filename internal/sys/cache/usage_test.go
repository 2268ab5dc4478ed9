package cache

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

func TestUsageCountsAHardLinkedFileOnce(t *testing.T) {
	dir := Dir(testkit.Write(t, t.TempDir(), map[string]string{"toolchains/cc": "12345", "packages/a.conda": "12"}))
	require.NoError(t, os.Link(filepath.Join(dir.Toolchains(), "cc"), filepath.Join(dir.Packages(), "cc")))

	areas, total := dir.Usage()
	assert.Equal(t, []Area{
		{Path: dir.Toolchains(), Holds: "installed toolchains", Size: 5},
		{Path: dir.Packages(), Holds: "downloads", Size: 2},
	}, areas)
	assert.EqualValues(t, 7, total)
}

func TestOverlaps(t *testing.T) {
	for dir, want := range map[string]bool{
		"/a": true, "/a/cache": true, "/a/cache/git/out": true, "/a/cache/out": false, "/a/out": false,
	} {
		assert.Equal(t, want, Dir("/a/cache").Overlaps(dir), dir)
	}
}
