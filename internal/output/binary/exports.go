package binary

import (
	"debug/elf"
	"debug/macho"
	"fmt"
	"io"
	"maps"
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
	switch found {
	case machOFormat:
		read = machOExports
	case universalFormat:
		read = universalExports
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

// universalExports returns the symbols that any slice exports.
func universalExports(in io.ReaderAt) (map[string]bool, error) {
	universal, err := macho.NewFatFile(in)
	if err != nil {
		return nil, err
	}
	all := map[string]bool{}
	for _, arch := range universal.Arches {
		exports, err := machOExports(io.NewSectionReader(in, int64(arch.Offset), int64(arch.Size)))
		if err != nil {
			return nil, err
		}
		maps.Copy(all, exports)
	}
	return all, nil
}

func machOExports(in io.ReaderAt) (map[string]bool, error) {
	m, err := macho.NewFile(in)
	if err != nil || m.Symtab == nil {
		return nil, err
	}
	exports := map[string]bool{}
	for _, symbol := range m.Symtab.Syms {
		if symbol.Sect != 0 && symbol.Type&(debugSymbol|externalSymbol) == externalSymbol {
			exports[strings.TrimPrefix(symbol.Name, MachO.SymbolPrefix())] = true
		}
	}
	return exports, nil
}
