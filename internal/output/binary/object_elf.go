package binary

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
)

type elfObject struct {
	content  []byte
	header   elf.Header64
	sections []elf.Section64
	symbols  []elf.Sym64
	// symbolSection is the index of the symbol table. names has the string tables by their index; clang writes one for
	// both symbols and sections.
	symbolSection int
	names         map[uint32]*nameTable
}

func readELFObject(content []byte) (Object, error) {
	file, err := elf.NewFile(bytes.NewReader(content))
	if err == nil {
		err = checkELF(file, int64(len(content)))
	}
	if err != nil {
		return nil, err
	}
	o := &elfObject{content: content, names: map[uint32]*nameTable{}}
	o.symbolSection = slices.Index(file.Sections, file.SectionByType(elf.SHT_SYMTAB))
	if file.Class != elf.ELFCLASS64 || file.Type != elf.ET_REL || len(file.Sections) >= int(elf.SHN_LORESERVE) {
		return nil, errors.New("it is not a 64-bit object file with fewer than 65,280 sections")
	}
	if _, err := binary.Decode(content, binary.LittleEndian, &o.header); err != nil {
		return nil, err
	}
	o.sections = make([]elf.Section64, len(file.Sections))
	if _, err := binary.Decode(content[o.header.Shoff:], binary.LittleEndian, o.sections); err != nil {
		return nil, err
	}
	for i, section := range o.sections {
		if elf.SectionType(section.Type) == elf.SHT_STRTAB {
			table := nameTable(slices.Clone(content[section.Off:][:section.Size]))
			o.names[uint32(i)] = &table
		}
	}
	if o.symbolSection < 0 {
		return o, nil // the assembler writes no table for an empty file
	}
	table := o.sections[o.symbolSection]
	o.symbols = make([]elf.Sym64, table.Size/elf.Sym64Size)
	_, err = binary.Decode(content[table.Off:], binary.LittleEndian, o.symbols)
	return o, err
}

func (o *elfObject) symbolNames() *nameTable  { return o.names[o.sections[o.symbolSection].Link] }
func (o *elfObject) sectionNames() *nameTable { return o.names[uint32(o.header.Shstrndx)] }

func (o *elfObject) nameOf(symbol elf.Sym64) string {
	return nameAt(*o.symbolNames(), uint64(symbol.Name))
}

func (o *elfObject) Definitions() []Definition {
	var definitions []Definition
	for _, symbol := range o.symbols {
		if elf.ST_BIND(symbol.Info) != elf.STB_LOCAL && elf.SectionIndex(symbol.Shndx) != elf.SHN_UNDEF {
			definitions = append(definitions, Definition{
				Name:             o.nameOf(symbol),
				IsStrongFunction: symbol.Info == elf.ST_INFO(elf.STB_GLOBAL, elf.STT_FUNC),
				IsHidden:         elf.ST_VISIBILITY(symbol.Other) == elf.STV_HIDDEN,
			})
		}
	}
	return definitions
}

func (o *elfObject) Isolate(how Isolation) ([]byte, []Hook, error) {
	if o.symbolSection < 0 {
		return o.content, nil, nil
	}
	signatures := o.groupSignatures()
	isSignature := map[uint32]bool{}
	for signature := range maps.Values(signatures) {
		isSignature[signature] = true
	}
	for i := range o.symbols {
		symbol := &o.symbols[i]
		name := o.nameOf(*symbol)
		isShared := elf.ST_BIND(symbol.Info) != elf.STB_LOCAL && how.renames(name)
		// The linker keeps one group of each signature, even if the signature is a local symbol, as a constructor's is.
		if isShared || isSignature[uint32(i)] && name != "" {
			symbol.Name = o.symbolNames().add(name + how.Suffix)
		}
		if isShared {
			symbol.Other = symbol.Other&^3 | byte(elf.STV_HIDDEN)
		}
	}
	var hooks []Hook
	for i := range o.sections {
		if how.Level > 0 && elf.SectionFlag(o.sections[i].Flags)&elf.SHF_EXECINSTR != 0 {
			o.renameSection(i, how.codeSection("."))
		}
		name := how.hookSymbol(i)
		if signature, isInGroup := signatures[uint32(i)]; isInGroup {
			name = "kiln_hooks_" + o.nameOf(o.symbols[signature])
		}
		hooks = append(hooks, o.takeHooks(i, name)...)
	}
	content, err := o.encode()
	return content, hooks, err
}

// groupSignatures maps each section in a group to the symbol that names the group.
func (o *elfObject) groupSignatures() map[uint32]uint32 {
	signatures := map[uint32]uint32{}
	for _, section := range o.sections {
		if elf.SectionType(section.Type) != elf.SHT_GROUP || section.Size < 4 {
			continue
		}
		// The first word has flags.
		for member := range slices.Chunk(o.content[section.Off:][4:section.Size], 4) {
			signatures[binary.LittleEndian.Uint32(member)] = section.Info
		}
	}
	return signatures
}

// renameSection also renames the section's relocations, which GNU's tools find by name.
func (o *elfObject) renameSection(index int, name string) {
	o.sections[index].Name = o.sectionNames().add(name)
	for i, section := range o.sections {
		if elf.SectionType(section.Type) == elf.SHT_RELA && int(section.Info) == index {
			o.sections[i].Name = o.sectionNames().add(".rela" + name)
		}
	}
}

// takeHooks makes a table of constructors or destructors plain data with a symbol. The symbol is weak, because other
// objects can have the same group.
func (o *elfObject) takeHooks(index int, symbol string) []Hook {
	section := &o.sections[index]
	name := nameAt(*o.sectionNames(), uint64(section.Name))
	if elf.SectionFlag(section.Flags)&elf.SHF_GROUP != 0 {
		symbol += name
	}
	hooks := hooksIn(name, section.Size, symbol)
	if hooks == nil {
		return nil
	}
	section.Type, section.Entsize = uint32(elf.SHT_PROGBITS), 0
	o.renameSection(index, ".data.rel.ro")
	o.symbols = append(o.symbols, elf.Sym64{
		Name: o.symbolNames().add(symbol), Info: elf.ST_INFO(elf.STB_WEAK, elf.STT_OBJECT),
		Other: byte(elf.STV_HIDDEN), Shndx: uint16(index), Size: section.Size,
	})
	return hooks
}

// encode adds the changed tables to the end of the file.
func (o *elfObject) encode() ([]byte, error) {
	symbols, err := binary.Append(nil, binary.LittleEndian, o.symbols)
	if err != nil {
		return nil, err
	}
	content := o.content
	move := func(index uint32, data []byte) {
		content = padded(content)
		o.sections[index].Off, o.sections[index].Size = uint64(len(content)), uint64(len(data))
		content = append(content, data...)
	}
	move(uint32(o.symbolSection), symbols)
	for _, index := range slices.Sorted(maps.Keys(o.names)) {
		move(index, *o.names[index])
	}
	_, err = binary.Encode(content[o.header.Shoff:], binary.LittleEndian, o.sections)
	return content, err
}
