package tree

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/internal/output/binary"
)

// staticLibraries returns the paths of the parts' static libraries in the tree.
func staticLibraries(out string, parts ...Part) []string {
	var paths []string
	for _, part := range parts {
		for _, library := range part.Libraries {
			if !library.Shared {
				paths = append(paths, filepath.Join(out, "lib", library.File))
			}
		}
	}
	return paths
}

// KeepMachineCode removes the intermediate code of link-time optimization from the static libraries. Only the compiler
// that wrote that code can read it, and the tree's programs are already linked.
func KeepMachineCode(ctx context.Context, out string, parts []Part, binutils Binutils) error {
	for _, archive := range staticLibraries(out, parts...) {
		isFat, err := binary.HasFatLTO(archive)
		if err != nil {
			return err
		}
		if !isFat {
			continue
		}
		_, err = binutils(ctx, "objcopy", "--enable-deterministic-archives",
			"--remove-section="+binary.LTOSections+"*", "--remove-section=.gnu.debuglto_*", archive)
		if err != nil {
			return err
		}
	}
	return nil
}

// HideSymbols hides the symbols of ggml and the engines that stay visible despite -fvisibility=hidden: GCC's explicit
// specializations, such as some of ggml's kernels, the standard library's templates on their types, and the symbols of
// assembly code, such as Metal's shaders.
func HideSymbols(out string, parts []Part) error {
	var names []string
	for _, part := range parts {
		if part.Private != nil {
			names = append(names, part.Private.Suffix+"_")
		}
	}
	matches := func(symbol string) bool {
		mentions := func(name string) bool { return strings.Contains(symbol, name) }
		return binary.MentionsGGML(symbol) || strings.HasPrefix(symbol, "_Z") && slices.ContainsFunc(names, mentions)
	}
	for _, archive := range staticLibraries(out, parts...) {
		if err := binary.Hide(archive, matches); err != nil {
			return err
		}
	}
	return nil
}
