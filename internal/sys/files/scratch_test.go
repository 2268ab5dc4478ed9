package files

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestScratchRemovesOnlyWhatAKilledProcessLeft(t *testing.T) {
	parent := t.TempDir()
	out := filepath.Join(parent, "out")
	abandoned := filepath.Join(parent, ".out.kiln-1")
	usersOwn := filepath.Join(parent, ".out.kiln-notes")
	inUse, done, err := Scratch(out)
	require.NoError(t, err)
	require.NoError(t, TagAsCache(abandoned))
	require.NoError(t, os.Mkdir(usersOwn, 0o755))

	second, secondDone, err := Scratch(out)
	require.NoError(t, err)
	assert.NoDirExists(t, abandoned)
	assert.DirExists(t, inUse)
	assert.DirExists(t, usersOwn)
	done()
	secondDone()
	assert.NoDirExists(t, inUse)
	assert.NoDirExists(t, second)
}
