package files_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/sys/files"
)

func TestIgnoreMatchesLikeDockerignore(t *testing.T) {
	ignore, err := files.NewIgnore([]string{"**/.git", "**/*.gguf", "models/*.bin", "build-*", "**/docs/*.pdf"})
	require.NoError(t, err)
	for name, want := range map[string]bool{
		".git":                   true,
		"ggml/.git":              true,
		"a/b/7b.gguf":            true,
		"line\nbreak/\xe9.gguf":  true,
		"models/base.bin":        true,
		"build-debug":            true,
		"a/docs/manual.pdf":      true,
		".github":                false,
		"ggml.git":               false,
		"convert_gguf":           false,
		"src/models/base.bin":    false,
		"models/small/base.bin":  false,
		"cmake/build-info.cmake": false,
	} {
		matched, err := ignore.Match(name)
		require.NoError(t, err)
		assert.Equal(t, want, matched, name)
	}
}

func TestIgnoreRejectsExceptionsAndInvalidPatterns(t *testing.T) {
	for _, pattern := range []string{"!keep", "[", "**/["} {
		_, err := files.NewIgnore([]string{pattern})
		assert.Error(t, err, pattern)
	}
}

func TestIsEditorFile(t *testing.T) {
	for _, name := range []string{".DS_Store", "include/._a.h", "LICENSE~", "a/.#b.h", "a/#b.h#", "a/.b.h.swp"} {
		assert.True(t, files.IsEditorFile(name), name)
	}
	for _, name := range []string{"LICENSE", "a/_b.h", "a/#b.h", "a/b.swp", "backup~/a.h"} {
		assert.False(t, files.IsEditorFile(name), name)
	}
}
