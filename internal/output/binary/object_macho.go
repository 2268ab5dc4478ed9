package binary

import (
	"bytes"
	"debug/macho"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

type machOObject struct {
	*macho.File
	content []byte
	symbols []macho.Nlist64
	names   nameTable
	// commands has the offset of each kind of load command. An object has one segment.
	commands map[macho.LoadCmd]int
}

func readMachOObject(content []byte) (Object, error) {
	file, err := macho.NewFile(bytes.NewReader(content))
	if err == nil {
		err = checkMachO(file, int64(len(content)))
	}
	if err != nil {
		return nil, err
	}
	if file.Magic != macho.Magic64 || file.Type != macho.TypeObj {
		return nil, errors.New("it is not a 64-bit object file")
	}
	o := &machOObject{File: file, content: content, commands: map[macho.LoadCmd]int{}}
	offset := binary.Size(file.FileHeader) + 4
	for _, load := range file.Loads {
		o.commands[macho.LoadCmd(binary.LittleEndian.Uint32(load.Raw()))] = offset
		offset += len(load.Raw())
	}
	if file.Symtab == nil || file.Dysymtab == nil {
		return o, nil // an empty file has no tables
	}
	table, err := readAt[macho.SymtabCmd](bytes.NewReader(file.Symtab.Raw()), 0)
	if err != nil {
		return nil, err
	}
	o.Symtab.SymtabCmd = table
	o.names = slices.Clone(content[table.Stroff:][:table.Strsize])
	o.symbols = make([]macho.Nlist64, table.Nsyms)
	_, err = binary.Decode(content[table.Symoff:], binary.LittleEndian, o.symbols)
	return o, err
}

func (o *machOObject) Definitions() []Definition {
	var definitions []Definition
	for _, symbol := range o.symbols {
		if symbol.Type&(debugSymbol|externalSymbol) == externalSymbol && symbol.Sect != 0 {
			isCode := o.Sections[symbol.Sect-1].Flags&pureInstructions != 0
			definitions = append(definitions, Definition{
				Name:             nameAt(o.names, uint64(symbol.Name)),
				IsStrongFunction: isCode && symbol.Desc&weakDefinition == 0,
				IsHidden:         symbol.Type&privateExternal != 0,
			})
		}
	}
	return definitions
}

func (o *machOObject) Isolate(how Isolation) ([]byte, []Hook, error) {
	const inSection = 0xe
	if o.symbols == nil {
		return o.content, nil, nil
	}
	for i := range o.symbols {
		symbol := &o.symbols[i]
		name := nameAt(o.names, uint64(symbol.Name))
		if symbol.Type&(debugSymbol|externalSymbol) != externalSymbol || !how.renames(name) {
			continue
		}
		symbol.Name = o.names.add(name + how.Suffix)
		if symbol.Sect != 0 {
			symbol.Type |= privateExternal
		}
	}
	var hooks []Hook
	var added []macho.Nlist64
	for i, section := range o.Sections {
		if how.Level > 0 && section.Flags&pureInstructions != 0 {
			name := how.codeSection("__")
			if section.Name != "__text" {
				name = fmt.Sprint(name, "_", i)
			}
			o.setSection(i, name, section.Flags)
		}
		found := hooksIn(section.Name, section.Size, "_"+how.hookSymbol(i))
		if found == nil {
			continue
		}
		hooks = append(hooks, found...)
		o.setSection(i, "__kiln"+section.Name[len("__mod"):], 0)
		added = append(added, macho.Nlist64{
			Name: o.names.add(found[0].Symbol), Type: inSection | externalSymbol | privateExternal,
			Sect: uint8(i + 1), Value: section.Addr,
		})
	}
	o.insertDefinitions(added)
	content, err := o.encode()
	return content, hooks, err
}

func (o *machOObject) setSection(index int, name string, flags uint32) {
	const nameSize, flagsOffset = 16, 64
	first := o.commands[macho.LoadCmdSegment64] + binary.Size(macho.Segment64{})
	header := o.content[first+index*binary.Size(macho.Section64{}):]
	clear(header[:nameSize])
	copy(header[:nameSize], name)
	binary.LittleEndian.PutUint32(header[flagsOffset:], flags)
}

// insertDefinitions keeps the definitions before the undefined symbols, and so renumbers those in the relocations.
func (o *machOObject) insertDefinitions(added []macho.Nlist64) {
	const entrySize, isExternal, symbolMask = 8, 1 << 27, 1<<24 - 1
	at, count := o.Dysymtab.Iundefsym, uint32(len(added))
	o.symbols = slices.Insert(o.symbols, int(at), added...)
	o.Dysymtab.Nextdefsym += count
	o.Dysymtab.Iundefsym += count
	for _, section := range o.Sections {
		for entry := range slices.Chunk(o.content[section.Reloff:][:section.Nreloc*entrySize], entrySize) {
			word := binary.LittleEndian.Uint32(entry[4:])
			if word&isExternal != 0 && word&symbolMask >= at {
				binary.LittleEndian.PutUint32(entry[4:], word+count)
			}
		}
	}
}

// encode replaces the symbols and their names, which Apple's tools expect at the end of the file.
func (o *machOObject) encode() ([]byte, error) {
	table := o.Symtab.SymtabCmd
	end := table.Symoff + table.Nsyms*uint32(binary.Size(macho.Nlist64{}))
	if end != table.Stroff || int(end+table.Strsize) != len(o.content) {
		return nil, errors.New("it does not end with its symbols")
	}
	content, err := binary.Append(o.content[:table.Symoff], binary.LittleEndian, o.symbols)
	if err != nil {
		return nil, err
	}
	names := padded(o.names)
	table.Nsyms, table.Stroff, table.Strsize = uint32(len(o.symbols)), uint32(len(content)), uint32(len(names))
	_, tableErr := binary.Encode(content[o.commands[macho.LoadCmdSymtab]:], binary.LittleEndian, table)
	_, rangesErr := binary.Encode(content[o.commands[macho.LoadCmdDysymtab]:], binary.LittleEndian,
		o.Dysymtab.DysymtabCmd)
	return append(content, names...), errors.Join(tableErr, rangesErr)
}
