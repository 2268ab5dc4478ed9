package tree

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/sys/files"
)

// JoinHalves writes a universal tree from the trees for two processors. A file that only one half has, such as a
// variant of the CPU backend, is copied.
func JoinHalves(ctx context.Context, out, first, second string, binutils Binutils) error {
	if err := files.CopyAll(out, os.DirFS(first)); err != nil {
		return err
	}
	names, err := files.List(os.DirFS(second))
	if err != nil {
		return err
	}
	for _, name := range names {
		joined := filepath.Join(out, name)
		info, err := os.Lstat(joined)
		switch {
		case os.IsNotExist(err):
			err = files.CopyEntry(joined, os.DirFS(second), name)
		case err == nil && info.Mode().IsRegular():
			err = joinFile(ctx, joined, filepath.Join(first, name), filepath.Join(second, name), binutils)
		}
		if err != nil {
			return fmt.Errorf("joining the halves of %s: %w", name, err)
		}
	}
	return nil
}

// joinFile replaces joined, which is a copy of first.
func joinFile(ctx context.Context, joined, first, second string, binutils Binutils) error {
	isBinary, err := binary.CanBeSlice(first)
	if err != nil {
		return err
	}
	if isBinary {
		_, err := binutils(ctx, "lipo", "-create", first, second, "-output", joined)
		return err
	}
	a, err := os.ReadFile(first)
	if err != nil {
		return err
	}
	b, err := os.ReadFile(second)
	if err != nil || bytes.Equal(a, b) {
		return err
	}
	// The packages repeat ggml's variables, such as GGML_AVX2. A variable that holds for one half only is left out.
	otherLines := slices.Collect(strings.Lines(string(b)))
	var common strings.Builder
	for line := range strings.Lines(string(a)) {
		switch {
		case slices.Contains(otherLines, line):
			common.WriteString(line)
		case !strings.HasPrefix(line, "set(GGML_"):
			return fmt.Errorf("only one half has the line %q: build a tree for each processor", strings.TrimSpace(line))
		}
	}
	return files.Replace(joined, []byte(common.String()))
}
