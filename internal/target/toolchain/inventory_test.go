package toolchain

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
)

func TestInventoryIsReadBackOnlyIfWhole(t *testing.T) {
	names := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"end", "end\n", "a \"b\"\n1 c", "\xff"}))
	entries := rapid.Custom(func(t *rapid.T) inventoryEntry {
		return inventoryEntry{
			names.Draw(t, "name"), rapid.Int64Min(anySize).Draw(t, "size"),
			rapid.Int64().Draw(t, "time"), rapid.Uint32().Draw(t, "sum"),
		}
	})
	testkit.Property(t, func(t *rapid.T) {
		list := inventory(rapid.SliceOfN(entries, 1, 8).Draw(t, "list"))
		text := string(list.text())
		parsed, err := parseInventory(text)
		require.NoError(t, err)
		assert.Equal(t, list, parsed)

		_, err = parseInventory(text[:rapid.IntRange(0, len(text)-1).Draw(t, "length")])
		assert.ErrorIs(t, err, errBadInventory)
	})
}
