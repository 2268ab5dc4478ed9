package manifest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

func TestScanAgainstSkipsOnlyTheBystandersThatAreNotListed(t *testing.T) {
	tree := testkit.Write(t, t.TempDir(), map[string]string{"lib/a.a": "a", "include/.DS_Store": "listed"})
	require.NoError(t, Manifest{}.Write(tree))
	m, err := Read(tree)
	require.NoError(t, err)
	testkit.Write(t, tree, map[string]string{
		".gitkeep": "", ".gitignore": "*", ".DS_Store": "", "lib/.DS_Store": "", "lost+found/#12": "",
		"include/.DS_Store": "changed", "lib/.gitkeep": "", "lib/lost+found/a": "", "share/.DS_Store/a": "",
	})
	require.NoError(t, os.Chmod(filepath.Join(tree, "lost+found"), 0))
	t.Cleanup(func() { assert.NoError(t, os.Chmod(filepath.Join(tree, "lost+found"), 0o700)) })

	found, err := ScanAgainst(tree, m)
	require.NoError(t, err)
	assert.Equal(t, []string{
		"include/.DS_Store differs", "lib/.gitkeep was added", "lib/lost+found/a was added",
		"share/.DS_Store/a was added",
	}, Differences(m.Files, found))
}
