package binary

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
)

// ExportsUpTo lists the symbols of a libstdc++ that a new binary would also find in the release with that GLIBCXX.
func ExportsUpTo(library, glibcxx string) (map[string]bool, error) {
	file, err := elf.Open(library)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return elfExportsIf(file, func(symbol elf.Symbol) bool { return !Older(glibcxx, cxxFloor(symbol.Version)) })
}

// MakeNonshared rewrites a static archive so that it supplies only the symbols that an older shared release of the same
// library lacks. Each definition of a symbol in shared becomes a reference, so that a process has only one copy of the
// library's state. All other definitions become hidden, so that they never override the definitions in a newer shared
// release. The caller must rebuild the archive's index.
func MakeNonshared(archive string, shared map[string]bool) error {
	data, err := os.ReadFile(archive)
	if err != nil {
		return err
	}
	in := bytes.NewReader(data)
	if !bytes.HasPrefix(data, []byte(archiveMagic)) {
		return fmt.Errorf("%s is not a static archive", archive)
	}
	err = eachMember(io.NewSectionReader(in, 0, in.Size()), func(member *io.SectionReader) error {
		_, offset, size := member.Outer()
		return makeObjectNonshared(data[offset:offset+size], shared)
	})
	if err != nil {
		return fmt.Errorf("%s: %w", archive, err)
	}
	return os.WriteFile(archive, data, 0o644)
}

// The offsets of st_info, st_other and st_shndx in an Elf64_Sym. st_value and st_size follow st_shndx.
const (
	symbolInfo    = 4
	symbolOther   = 5
	symbolSection = 6
)

// makeObjectNonshared edits the symbol table in place. objcopy cannot turn a definition into a reference.
func makeObjectNonshared(object []byte, shared map[string]bool) error {
	if !bytes.HasPrefix(object, []byte(elf.ELFMAG)) {
		return nil
	}
	file, err := elf.NewFile(bytes.NewReader(object))
	if err != nil {
		return err
	}
	symbols, err := file.Symbols()
	if errors.Is(err, elf.ErrNoSymbols) {
		return nil
	}
	if err != nil {
		return err
	}
	section := file.SectionByType(elf.SHT_SYMTAB)
	if file.Class != elf.ELFCLASS64 || section.Flags&elf.SHF_COMPRESSED != 0 {
		return errors.New("it is not an uncompressed 64-bit object")
	}
	// File.Symbols omits the table's first entry.
	table := object[section.Offset+elf.Sym64Size:]
	for i, symbol := range symbols {
		entry := table[i*elf.Sym64Size:][:elf.Sym64Size]
		switch {
		case symbol.Section == elf.SHN_UNDEF || elf.ST_BIND(symbol.Info) == elf.STB_LOCAL:
		case shared[symbol.Name]:
			entry[symbolInfo] = elf.ST_INFO(elf.STB_GLOBAL, elf.ST_TYPE(symbol.Info))
			entry[symbolOther] = byte(elf.STV_DEFAULT)
			clear(entry[symbolSection:])
		default:
			entry[symbolOther] = byte(elf.STV_HIDDEN)
		}
	}
	return nil
}
