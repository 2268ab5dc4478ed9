package stablediffusion

import (
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/spec"
)

func withCMakeLists(text string) fstest.MapFS {
	return fstest.MapFS{"CMakeLists.txt": {Data: []byte(text)}}
}

func TestTheNameLengthIsReadFromTheSource(t *testing.T) {
	forms := []string{"    add_definitions(-DGGML_MAX_NAME=%d)", "add_compile_definitions(A GGML_MAX_NAME=%d)"}
	testkit.Property(t, func(t *rapid.T) {
		want := rapid.IntRange(1, 999).Draw(t, "length")
		end := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end")
		definition := fmt.Sprintf(rapid.SampledFrom(forms).Draw(t, "form"), want)
		length, err := maxName(withCMakeLists("# was -DGGML_MAX_NAME=7" + end + definition + end))
		require.NoError(t, err)
		assert.Equal(t, want, length)
	})
}

func TestAnUnknownNameLengthIsAnErrorAndNoGuess(t *testing.T) {
	_, err := maxName(withCMakeLists("add_definitions(-DGGML_MAX_NAME=${LENGTH})"))
	require.ErrorContains(t, err, "has no GGML_MAX_NAME=<number>")
}

func TestWebPWithoutItsSubmoduleIsRefused(t *testing.T) {
	err := inspect(fstest.MapFS{}, spec.Settings{WebP: true})
	assert.ErrorContains(t, err, "git submodule update --init thirdparty/libwebp")
}
