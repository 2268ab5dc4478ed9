package files

import (
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// DecodeText reads a text file as users save it: Windows' editors add a byte order mark, and PowerShell's redirection
// writes UTF-16. It drops the mark, and converts UTF-16 to UTF-8. All other bytes pass unchanged, even if they are not
// valid UTF-8, because a patch must keep the bytes of the files that it changes.
func DecodeText(in io.Reader) io.Reader {
	return transform.NewReader(in, unicode.BOMOverride(transform.Nop))
}
