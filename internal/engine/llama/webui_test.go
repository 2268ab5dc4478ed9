package llama

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/e2e/testkit"
)

func TestWebUIMustBeEmbeddedWithTheAssetsThatItsPageNames(t *testing.T) {
	const page = `<script src="./_app/bundle.1a2b.js"></script>`
	ui := os.DirFS(testkit.Write(t, t.TempDir(), map[string]string{
		"index.html": page + "\n", "_app/bundle.1a2b.js": "start()", "unused.js": "unused()",
	}))
	dir := testkit.Write(t, t.TempDir(), map[string]string{"none": "code", "page": "code" + page, "script": "start()"})
	check := func(names ...string) error {
		for i := range names {
			names[i] = filepath.Join(dir, names[i])
		}
		return checkEmbedded(&cmake.Project{}, ui, names)
	}
	require.ErrorContains(t, check("none"), "web UI's _app/bundle.1a2b.js, index.html:")
	require.ErrorContains(t, check("none", "page"), "web UI's _app/bundle.1a2b.js:")
	assert.NoError(t, check("page", "none", "script"))
}
