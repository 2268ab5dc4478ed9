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
	out, left, mine := filepath.Join(parent, "out"), filepath.Join(parent, ".out.kiln-1"), filepath.Join(parent, ".out.kiln-notes")
	inUse, done, err := Scratch(out)
	require.NoError(t, err)
	require.NoError(t, TagAsCache(left))
	require.NoError(t, os.Mkdir(mine, 0o755))

	second, secondDone, err := Scratch(out)
	require.NoError(t, err)
	assert.NoDirExists(t, left)
	assert.DirExists(t, inUse)
	assert.DirExists(t, mine)
	done()
	secondDone()
	assert.NoDirExists(t, inUse)
	assert.NoDirExists(t, second)
}
