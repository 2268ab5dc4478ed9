package binary

import (
	"debug/elf"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
)

// LTOSections starts the names of the sections with GCC's intermediate code.
const LTOSections = ".gnu.lto_"

// HasFatLTO reports whether a static library has GCC's intermediate code, and machine code for all of it.
func HasFatLTO(path string) (bool, error) {
	library, size, err := openSized(path, os.O_RDONLY)
	if err != nil {
		return false, err
	}
	defer library.Close()
	isLTO := func(section *elf.Section) bool { return strings.HasPrefix(section.Name, LTOSections) }
	marksSlim := func(symbol elf.Symbol) bool { return symbol.Name == "__gnu_lto_slim" }
	var hasLTO, isSlim bool
	err = eachMember(io.NewSectionReader(library, 0, size), func(member *io.SectionReader) error {
		found, err := formatOf(member)
		if err != nil || found != elfFormat {
			return err
		}
		object, err := elf.NewFile(member)
		if err != nil || !slices.ContainsFunc(object.Sections, isLTO) {
			return err
		}
		symbols, err := objectSymbols(object)
		hasLTO = true
		isSlim = isSlim || slices.ContainsFunc(symbols, marksSlim)
		return err
	})
	return hasLTO && !isSlim, err
}

func objectSymbols(object *elf.File) ([]elf.Symbol, error) {
	symbols, err := object.Symbols()
	if errors.Is(err, elf.ErrNoSymbols) {
		return nil, nil
	}
	return symbols, err
}
