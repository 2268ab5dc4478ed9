package source

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

func TestLFSPointersFindsOnlySmallFilesWithThePointerHeader(t *testing.T) {
	const pointer = "version https://git-lfs.example.invalid/spec/v1\noid sha256:00\nsize 1\n"
	names, err := LFSPointers(testkit.Write(t, t.TempDir(), map[string]string{
		"data/table.bin": pointer,
		"large.txt":      pointer + strings.Repeat("x", maxLFSPointerSize),
		"main.c":         "int main() {}",
	}))
	require.NoError(t, err)
	assert.Equal(t, []string{"data/table.bin"}, names)
}
