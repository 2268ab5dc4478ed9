package binary

import (
	"debug/elf"
	"encoding/binary"
	"strings"
)

// AliasOf returns a shared library that has nothing but a dependency on the library at path, which must be in the same
// directory under the given name. dlsym searches a library's dependencies, so the alias serves as a symbolic link
// would.
func AliasOf(path, name string) ([]byte, error) {
	original, err := elf.Open(path)
	if err != nil {
		return nil, err
	}
	defer original.Close()

	var file struct {
		Header   elf.Header64
		Segments [3]elf.Prog64
		Sections [4]elf.Section64
		Dynamic  [8]elf.Dyn64
		Symbol   elf.Sym64
		// Hash has one bucket and one chain, both empty.
		Hash [4]uint32
	}
	const (
		segmentsAt = 64
		sectionsAt = segmentsAt + 3*56
		dynamicAt  = sectionsAt + 4*64
		symbolAt   = dynamicAt + 8*16
		hashAt     = symbolAt + elf.Sym64Size
		stringsAt  = hashAt + 16
		page       = 64 << 10
	)
	const fixedStrings = "\x00.dynstr\x00.dynamic\x00.dynsym\x00$ORIGIN\x00"
	text := fixedStrings + name + "\x00"
	at := func(word string) uint32 { return uint32(strings.Index(text, word)) }
	size := uint64(stringsAt + len(text))

	file.Header = elf.Header64{
		Type: uint16(elf.ET_DYN), Machine: uint16(original.Machine), Version: uint32(elf.EV_CURRENT),
		Ehsize: segmentsAt, Phoff: segmentsAt, Phentsize: 56, Phnum: 3,
		Shoff: sectionsAt, Shentsize: 64, Shnum: 4, Shstrndx: 1,
	}
	copy(file.Header.Ident[:], append([]byte(elf.ELFMAG), byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), 1))
	segment := func(kind elf.ProgType, start, size, align uint64) elf.Prog64 {
		return elf.Prog64{
			Type: uint32(kind), Flags: uint32(elf.PF_R | elf.PF_W),
			Off: start, Vaddr: start, Paddr: start, Filesz: size, Memsz: size, Align: align,
		}
	}
	file.Segments = [3]elf.Prog64{
		segment(elf.PT_LOAD, 0, size, page),
		segment(elf.PT_DYNAMIC, dynamicAt, symbolAt-dynamicAt, 8),
		segment(elf.PT_GNU_STACK, 0, 0, 16), // without it, glibc would want an executable stack
	}
	section := func(title string, kind elf.SectionType, start, size, entrySize uint64) elf.Section64 {
		return elf.Section64{
			Name: at(title), Type: uint32(kind), Flags: uint64(elf.SHF_ALLOC),
			Addr: start, Off: start, Size: size, Link: 1, Addralign: 1, Entsize: entrySize,
		}
	}
	file.Sections[1] = section(".dynstr", elf.SHT_STRTAB, stringsAt, uint64(len(text)), 0)
	file.Sections[2] = section(".dynamic", elf.SHT_DYNAMIC, dynamicAt, symbolAt-dynamicAt, 16)
	file.Sections[3] = section(".dynsym", elf.SHT_DYNSYM, symbolAt, elf.Sym64Size, elf.Sym64Size)
	file.Sections[1].Link, file.Sections[3].Info = 0, 1
	entry := func(tag elf.DynTag, value uint64) elf.Dyn64 { return elf.Dyn64{Tag: int64(tag), Val: value} }
	file.Dynamic = [8]elf.Dyn64{
		entry(elf.DT_NEEDED, uint64(len(fixedStrings))), entry(elf.DT_RUNPATH, uint64(at("$ORIGIN"))),
		entry(elf.DT_STRTAB, stringsAt), entry(elf.DT_STRSZ, uint64(len(text))),
		entry(elf.DT_SYMTAB, symbolAt), entry(elf.DT_SYMENT, elf.Sym64Size), entry(elf.DT_HASH, hashAt),
	}
	file.Hash = [4]uint32{1, 1}
	content, err := binary.Append(nil, binary.LittleEndian, file)
	return append(content, text...), err
}
