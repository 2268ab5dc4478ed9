package recipe

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"dagger/kiln/internal/files"
)

// GGMLHeader is the header that sets the layout of ggml_tensor, in a source and in a tree.
const GGMLHeader = "include/ggml.h"

var maxNameDefault = regexp.MustCompile(`#\s*ifndef\s+GGML_MAX_NAME\s+#\s*define\s+GGML_MAX_NAME\s+(\d+)\s+#\s*endif`)

// FixMaxName writes GGML_MAX_NAME into the ggml source in dir: length, or ggml's own default if that is 0.
// It returns the length that now holds.
//
// The value sets the size of ggml_tensor, and code that disagrees on it links and then corrupts memory. In the
// header it reaches every engine, language and user, where a compiler flag would have to be repeated for each.
func FixMaxName(dir string, length int) (int, error) {
	path := filepath.Join(dir, GGMLHeader)
	header, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	match := maxNameDefault.FindSubmatch(header)
	if match == nil {
		return 0, fmt.Errorf("%s gives GGML_MAX_NAME no default under #ifndef, which kiln must replace: use another version of ggml", GGMLHeader)
	}
	own, err := strconv.Atoi(string(match[1]))
	if err != nil {
		return 0, err
	}
	length = cmp.Or(length, own)
	// Three lines for three, so that line numbers stay upstream's.
	fixed := fmt.Appendf(nil, "// Fixed by kiln: the libraries beside this header were compiled with it.\n#undef GGML_MAX_NAME\n#define GGML_MAX_NAME %d", length)
	return length, files.Replace(path, maxNameDefault.ReplaceAllLiteral(header, fixed))
}
