package binary

import (
	"debug/elf"
	"debug/macho"
	"errors"
	"io"
	"os"
	"strings"
)

// visibleSymbol is a definition with default visibility. To write hidden at offset in its object hides the symbol.
type visibleSymbol struct {
	name   string
	offset int64
	hidden byte
}

// Hide gives hidden visibility to each symbol that a static library defines and that matches, by its name without the
// format's prefix. It edits the library in place, because GNU objcopy has no option for visibility.
func Hide(path string, matches func(symbol string) bool) error {
	library, size, err := openSized(path, os.O_RDWR)
	if err != nil {
		return err
	}
	err = eachMember(io.NewSectionReader(library, 0, size), func(member *io.SectionReader) error {
		symbols, err := visibleSymbols(member)
		if err != nil {
			return err
		}
		_, start, _ := member.Outer()
		for _, symbol := range symbols {
			if !matches(symbol.name) {
				continue
			}
			if _, err := library.WriteAt([]byte{symbol.hidden}, start+symbol.offset); err != nil {
				return err
			}
		}
		return nil
	})
	return errors.Join(err, library.Close())
}

func visibleSymbols(member *io.SectionReader) ([]visibleSymbol, error) {
	found, err := formatOf(member)
	switch found {
	case elfFormat:
		return visibleELFSymbols(member)
	case machOFormat:
		return visibleMachOSymbols(member)
	}
	return nil, err
}

func visibleELFSymbols(in io.ReaderAt) ([]visibleSymbol, error) {
	object, err := elf.NewFile(in)
	if err != nil || object.Class != elf.ELFCLASS64 {
		return nil, err
	}
	symbols, err := objectSymbols(object)
	var visible []visibleSymbol
	for i, symbol := range symbols {
		isDefinition := symbol.Section != elf.SHN_UNDEF && elf.ST_BIND(symbol.Info) != elf.STB_LOCAL
		if isDefinition && elf.ST_VISIBILITY(symbol.Other) == elf.STV_DEFAULT {
			// The list leaves out the table's first entry. Visibility is in the sixth byte of an entry.
			offset := int64(object.SectionByType(elf.SHT_SYMTAB).Offset) + int64(i+1)*elf.Sym64Size + 5
			visible = append(visible, visibleSymbol{symbol.Name, offset, symbol.Other | byte(elf.STV_HIDDEN)})
		}
	}
	return visible, err
}

func visibleMachOSymbols(in io.ReaderAt) ([]visibleSymbol, error) {
	const entrySize = 16
	object, err := macho.NewFile(in)
	if err != nil || object.Magic != macho.Magic64 || object.Symtab == nil {
		return nil, err
	}
	table := int64(object.ByteOrder.Uint32(object.Symtab.Raw()[8:]))
	var visible []visibleSymbol
	for i, symbol := range object.Symtab.Syms {
		if symbol.Sect != 0 && symbol.Type&(debugSymbol|externalSymbol) == externalSymbol {
			// The type is in the fifth byte of an entry.
			name := strings.TrimPrefix(symbol.Name, MachO.SymbolPrefix())
			offset := table + int64(i)*entrySize + 4
			visible = append(visible, visibleSymbol{name, offset, symbol.Type | privateExternal})
		}
	}
	return visible, nil
}
