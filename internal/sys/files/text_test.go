package files_test

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/sys/files"
)

func decode(t *rapid.T, saved string) string {
	text, err := io.ReadAll(files.DecodeText(iotest.OneByteReader(strings.NewReader(saved))))
	require.NoError(t, err)
	return string(text)
}

func TestDecodeTextConvertsUTF16OfEitherByteOrder(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text")
		for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
			saved, err := unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().String("\ufeff" + text)
			require.NoError(t, err)
			assert.Equal(t, text, decode(t, saved))
		}
	})
}

func TestDecodeTextKeepsBytesThatAreNotUTF8(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		text := "+\xe4\r\n" + string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))
		assert.Equal(t, text, decode(t, text))
		assert.Equal(t, text, decode(t, "\ufeff"+text))
	})
}
