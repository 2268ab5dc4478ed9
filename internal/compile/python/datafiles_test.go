package python

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

func TestListAllFilesKeepsTheProjectsRulesLast(t *testing.T) {
	empty := t.TempDir()
	require.NoError(t, ListAllFiles(empty))
	assert.Equal(t, allFiles, testkit.Read(t, empty, "MANIFEST.in"))

	project := testkit.Write(t, t.TempDir(), map[string]string{"MANIFEST.in": "prune tests\n"})
	require.NoError(t, ListAllFiles(project))
	assert.Equal(t, allFiles+"prune tests\n", testkit.Read(t, project, "MANIFEST.in"))
}
