package source

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

var monorepo = map[string]string{"projects/a/one two": "1", "projects/a-b/other": "2", "shared/x/y": "3", "README": "4"}

func TestSparseCheckoutFetchesOnlyItsDirectories(t *testing.T) {
	for filter, objects := range map[string]int{"true": 2, "false": 4} {
		root := t.TempDir()
		repo := testkit.Write(t, filepath.Join(root, "repo"), monorepo)
		head := testkit.Commit(t, repo)
		testkit.Git(t, repo, "config", "uploadpack.allowFilter", filter)
		server := testkit.ServeGit(t, root, nil, nil)
		g, _ := newGit(t)
		g.Sparse = []string{"projects/a", "shared", "absent"}
		// The second time, the server is gone.
		for range 2 {
			dst := t.TempDir()
			_, err := g.Checkout(t.Context(), server.URL+"/repo", head, dst, none)
			require.NoError(t, err)
			assert.Equal(t, []string{"projects/a/one two", "shared/x/y"}, testkit.List(t, dst))
			assert.Equal(t, "3", testkit.Read(t, dst, "shared/x/y"))
			server.Close()
		}
		bareDir := g.bareDir(server.URL + "/repo")
		types := testkit.Git(t, bareDir, "cat-file", "--batch-all-objects", "--batch-check=%(objecttype)")
		assert.Equal(t, objects, strings.Count(types, "blob"), "server filters: %s", filter)
	}
}

func TestSparseSnapshotIgnoresOtherDirectories(t *testing.T) {
	src, dst := testkit.Write(t, t.TempDir(), monorepo), t.TempDir()
	dirs := []string{"projects/a", "absent"}
	before, err := Snapshot(src, dst, Ignored, dirs...)
	require.NoError(t, err)
	assert.Equal(t, []string{"projects/a/one two"}, testkit.List(t, dst))
	testkit.Write(t, src, map[string]string{"README": "changed"})
	after, err := Snapshot(src, t.TempDir(), Ignored, dirs...)
	require.NoError(t, err)
	assert.Equal(t, before, after)
}
