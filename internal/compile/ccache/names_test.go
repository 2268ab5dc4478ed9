package ccache

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

func TestNamesChangeOnlyWithTheNamesThatACompileCouldInclude(t *testing.T) {
	hash := func(add func(Names, string) error, contents map[string]string) string {
		names := NewNames()
		require.NoError(t, add(names, testkit.Write(t, filepath.Join(t.TempDir(), "dir"), contents)))
		return names.Env()
	}
	original := hash(Names.AddDir, map[string]string{"a.h": "1"})
	assert.Equal(t, original, hash(Names.AddDir, map[string]string{"a.h": "2", "README.md": "", "CMakeLists.txt": ""}))
	assert.Equal(t, original, hash(Names.AddHeaders, map[string]string{"a.h": "1", "a.o": ""}))
	assert.NotEqual(t, original, hash(Names.AddDir, map[string]string{"a.h": "1", "sub/a.h": ""}))
	assert.NotEqual(t, original, hash(Names.AddDir, nil), "the directory need not exist")
}
