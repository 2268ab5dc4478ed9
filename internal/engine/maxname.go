package engine

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"dagger/kiln/internal/sys/files"
)

// GGMLHeader is the header that sets the layout of ggml_tensor. It has the same path in a source and in a tree.
const GGMLHeader = "include/ggml.h"

var maxNameDefault = regexp.MustCompile(`#\s*ifndef\s+GGML_MAX_NAME\s+#\s*define\s+GGML_MAX_NAME\s+(\d+)\s+#\s*endif`)

// fixedMaxName replaces three lines with three lines, so that line numbers stay upstream's.
const fixedMaxName = `// Fixed by kiln: the libraries beside this header were compiled with it.
#undef GGML_MAX_NAME
#define GGML_MAX_NAME %d`

// FixMaxName writes GGML_MAX_NAME into the ggml source in dir, and returns the value. A length of 0 keeps ggml's
// default.
//
// The value sets the size of ggml_tensor. Code that disagrees on the value links, and then corrupts memory. The header
// reaches every engine, language and consumer, whereas a compiler flag would have to be repeated for each.
func FixMaxName(dir string, length int) (int, error) {
	path := filepath.Join(dir, GGMLHeader)
	header, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	match := maxNameDefault.FindSubmatch(header)
	if match == nil {
		return 0, fmt.Errorf("%s gives GGML_MAX_NAME no default under #ifndef, which kiln must replace: "+
			"use another version of ggml", GGMLHeader)
	}
	defaultLength, err := strconv.Atoi(string(match[1]))
	if err != nil {
		return 0, err
	}
	length = cmp.Or(length, defaultLength)
	return length, files.Replace(path, maxNameDefault.ReplaceAllLiteral(header, fmt.Appendf(nil, fixedMaxName, length)))
}
