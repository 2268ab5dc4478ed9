package binary

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
)

func TestRenamingFindsANameAcrossChunksAndCanBeUndone(t *testing.T) {
	const old, name = "libggml.so.0", "ggml-k7fa.so"
	path, padding := filepath.Join(t.TempDir(), "library"), strings.Repeat("x", 1<<20+300)
	testkit.Property(t, func(t *rapid.T) {
		before := padding[:rapid.IntRange(1<<20-20, len(padding)).Draw(t, "offset")]
		text := func(first string) string { return before + first + "\x00" + old + ".debug\x00" + first + "\x00" }
		require.NoError(t, os.WriteFile(path, []byte(text(old)), 0o644))
		for _, step := range [][2]string{{old, name}, {name, old}} {
			require.NoError(t, RenameLibraries(path, map[string]string{step[0]: step[1]}))
			got, err := os.ReadFile(path)
			require.NoError(t, err)
			require.Equal(t, text(step[1])[len(before):], string(got[len(before):]))
		}
	})
}
