package binary

import (
	"debug/elf"
	"debug/macho"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
)

// MentionsGGML reports whether a symbol is ggml's, or is a C++ template on one of ggml's types.
var MentionsGGML = regexp.MustCompile(`ggml|gguf`).MatchString

// Exports returns the symbols that a shared library offers to the linker, without the format's prefix.
func Exports(library string) (map[string]bool, error) {
	in, size, err := openSized(library, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	found, err := formatOf(io.NewSectionReader(in, 0, size))
	if err != nil {
		return nil, err
	}
	read := elfExports
	if found == machOFormat || found == universalFormat {
		read = machOExports
	}
	exports, err := read(in)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", library, err)
	}
	return exports, nil
}

func openSized(path string, flag int) (*os.File, int64, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, err
	}
	file, err := os.OpenFile(path, flag, 0)
	return file, info.Size(), err
}

func elfExports(in io.ReaderAt) (map[string]bool, error) {
	e, err := elf.NewFile(in)
	if err != nil {
		return nil, err
	}
	return elfExportsIf(e, func(elf.Symbol) bool { return true })
}

func elfExportsIf(e *elf.File, isWanted func(elf.Symbol) bool) (map[string]bool, error) {
	symbols, err := e.DynamicSymbols()
	exports := map[string]bool{}
	for _, symbol := range symbols {
		// A hidden version exists only for binaries that were linked against an earlier release.
		if symbol.Section != elf.SHN_UNDEF && !symbol.VersionIndex.IsHidden() && isWanted(symbol) {
			exports[symbol.Name] = true
		}
	}
	return exports, err
}

func machOExports(in io.ReaderAt) (map[string]bool, error) {
	symbols, err := machOExternals(in)
	exports := map[string]bool{}
	for _, symbol := range symbols {
		if symbol.Sect != 0 {
			exports[symbol.Name] = true
		}
	}
	return exports, err
}

// machOExternals returns the external symbols of every slice, defined or not, without the format's prefix.
func machOExternals(in io.ReaderAt) (symbols []macho.Symbol, err error) {
	fat, err := macho.NewFatFile(in)
	if errors.Is(err, macho.ErrNotFat) {
		fat = &macho.FatFile{Arches: make([]macho.FatArch, 1)}
		fat.Arches[0].File, err = macho.NewFile(in)
	}
	if err != nil {
		return nil, err
	}
	for _, arch := range fat.Arches {
		if arch.Symtab == nil {
			continue
		}
		for _, symbol := range arch.Symtab.Syms {
			if symbol.Type&(debugSymbol|externalSymbol) == externalSymbol {
				symbol.Name = strings.TrimPrefix(symbol.Name, MachO.SymbolPrefix())
				symbols = append(symbols, symbol)
			}
		}
	}
	return symbols, nil
}
