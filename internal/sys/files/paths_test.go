package files_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/sys/files"
)

func TestResolveFollowsALinkToAPathThatDoesNotExistYet(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, os.Symlink("not/yet", filepath.Join(dir, "link")))

	resolved, err := files.Resolve(filepath.Join(dir, "link", "out"))
	require.NoError(t, err)
	assert.Equal(t, filepath.Join(dir, "not/yet/out"), resolved)
}

func TestWithin(t *testing.T) {
	for path, want := range map[string]bool{"/a/b": true, "/a/b/c": true, "/a": false, "/a/bc": false} {
		_, inside := files.Within("/a/b", path)
		assert.Equal(t, want, inside, path)
	}
}
