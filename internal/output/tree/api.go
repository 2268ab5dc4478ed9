package tree

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/output/binary"
)

var identifier = regexp.MustCompile(`\b[A-Za-z]\w*`)

// CAPI lists the C symbols that a tree's public headers name and its static libraries define, without the format's
// prefix.
func CAPI(ctx context.Context, out string, parts []Part, format binary.Format, binutils Binutils) ([]string, error) {
	include := os.DirFS(filepath.Join(out, "include"))
	headers, err := fs.Glob(include, "*.h")
	if err != nil {
		return nil, err
	}
	isNamed := map[string]bool{}
	for _, header := range headers {
		text, err := fs.ReadFile(include, header)
		if err != nil {
			return nil, err
		}
		for _, word := range identifier.FindAll(comment.ReplaceAll(text, nil), -1) {
			isNamed[string(word)] = true
		}
	}
	table := symbolTable{out: out, format: format, binutils: binutils, definitions: map[string][]definition{}}
	for i := range parts {
		if err := table.read(ctx, &parts[i]); err != nil {
			return nil, err
		}
	}
	var api []string
	for _, symbol := range slices.Sorted(maps.Keys(table.definitions)) {
		if name := strings.TrimPrefix(symbol, format.SymbolPrefix()); isNamed[name] {
			api = append(api, name)
		}
	}
	return api, nil
}

var comment = regexp.MustCompile(`//.*|(?s:/\*.*?\*/)`)
