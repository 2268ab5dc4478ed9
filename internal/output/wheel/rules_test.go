package wheel

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

func withMetadata(t *testing.T, tag, metadata string) *Wheel {
	t.Helper()
	w, err := Read(testkit.Write(t, t.TempDir(), map[string]string{
		"a.dist-info/METADATA": "Name: a\n" + metadata + "\n", "a.dist-info/WHEEL": "Tag: py3-none-" + tag + "\n",
		"a.dist-info/licenses/LICENSE": "",
	}))
	require.NoError(t, err)
	return w
}

func TestPyPIsOwnRules(t *testing.T) {
	for _, c := range []struct{ tag, metadata, want string }{
		{"macosx_26_0_arm64", "Version: 1\nRequires-Dist: b; extra == 'x@y'", ""},
		{"macosx_16_0_arm64", "Version: 1", "its platform tag is macosx_16_0_arm64"},
		{"linux_x86_64", "Version: 1", "its platform tag is linux_x86_64"},
		{"any", "Version: 1+cpu", "its version has the local part +cpu"},
		{"any", "Version: 1\nRequires-Dist: b @ https://me:secret@example.com/b.zip", "it requires b from a URL"},
	} {
		refusal, err := withMetadata(t, c.tag, c.metadata).PyPIRefusal()
		require.NoError(t, err)
		assert.Equal(t, c.want, refusal)
	}
}

func TestMetadataThatNoIndexShouldTake(t *testing.T) {
	check := func(metadata string) error {
		return withMetadata(t, "any", "Version: 1\nMetadata-Version: "+metadata).CheckMetadata()
	}
	require.NoError(t, check("2.4\nLicense-File: LICENSE\nSummary: "+strings.Repeat("é", MaxSummary)))
	require.NoError(t, check("2.1\nLicense-File: elsewhere"))
	require.ErrorContains(t, check("2.4\nLicense-File: elsewhere"), "lacks its License-File")
	require.ErrorContains(t, check("2.0"), "not one that PyPI knows")
	require.ErrorContains(t, check("2.4\nSummary: "+strings.Repeat("e", MaxSummary+1)), "over PyPI's limit")
}
