package backend

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
)

func TestHIPArchIsReadInAnyCaseAndCheckedWithoutItsFeatures(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		name := rapid.StringMatching(`gfx(9[0-9][0-9a-c]|1[0-2][0-9]{2}|1[0-2]-generic)`).Draw(t, "name")
		text := name + rapid.StringMatching(`(:sramecc[+-])?(:xnack[+-])?`).Draw(t, "features")
		arch, err := ParseHIPArch(strings.ToUpper(text))
		require.NoError(t, err)
		assert.Equal(t, text, arch)
		require.NoError(t, CheckHIPArch(arch, []string{name}))
		assert.ErrorContains(t, CheckHIPArch(arch, []string{"gfx803"}),
			"does not know architecture "+name+": choose from gfx803")
	})
}

func TestHIPArchTakesNothingElse(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		_, err := ParseHIPArch("gfx942" + rapid.StringMatching(`[ ;"$\n][ -~]{0,5}`).Draw(t, "rest"))
		assert.Error(t, err)
	})
}

func TestDefaultHIPArchsAreThoseThatTheCompilerKnows(t *testing.T) {
	assert.Equal(t, []string{"gfx1100", "gfx942"}, DefaultHIPArchs([]string{"gfx803", "gfx942", "gfx1100"}))
}
