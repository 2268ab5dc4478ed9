package binary

import (
	"debug/pe"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

type editedCOFF struct {
	coffObject
	content []byte
	table   []coffEntry
	names   nameTable
	headers []pe.SectionHeader32
}

func readCOFFObject(content []byte, in *io.SectionReader) (Object, error) {
	header, err := openCOFF(in)
	if err != nil {
		return nil, err
	}
	o := &editedCOFF{coffObject: header, content: content}
	if o.names, err = header.names(); err != nil {
		return nil, err
	}
	if o.table, err = header.entries(o.names); err != nil {
		return nil, err
	}
	if int(header.namesAt())+len(o.names) != len(content) {
		return nil, errors.New("it does not end with its symbols")
	}
	o.headers = make([]pe.SectionHeader32, header.sections)
	_, err = binary.Decode(content[header.sectionsAt:], binary.LittleEndian, o.headers)
	return o, err
}

func (o *editedCOFF) Definitions() []Definition {
	var definitions []Definition
	for _, symbol := range o.externalSymbols(o.table) {
		if symbol.defined {
			definitions = append(definitions,
				Definition{Name: symbol.name, IsStrongFunction: symbol.strong && symbol.function})
		}
	}
	// A weak symbol is an alias of its default, which is an absolute zero unless this object defines the symbol.
	for _, entry := range o.table {
		if entry.class != weakClass || len(entry.raw) == int(o.symbolSize) {
			continue
		}
		index := int64(binary.LittleEndian.Uint32(entry.raw[o.symbolSize:]))
		isDefault := func(other coffEntry) bool { return other.index == index && o.hasSection(other) }
		if slices.ContainsFunc(o.table, isDefault) {
			definitions = append(definitions, Definition{Name: entry.name})
		}
	}
	return definitions
}

func (o *editedCOFF) Isolate(how Isolation) ([]byte, []Hook, error) {
	var hooks []Hook
	renamed := map[int32]string{}
	for i := range o.headers {
		header := &o.headers[i]
		old := sectionName(*header, o.names)
		isCOMDAT := header.Characteristics&pe.IMAGE_SCN_LNK_COMDAT != 0
		name := isolatedSectionName(old, header.Characteristics, how)
		found := hooksIn(old, uint64(header.SizeOfRawData), how.hookSymbol(i))
		if found != nil && isCOMDAT {
			return nil, nil, errors.New("it has an inline variable with a constructor, which kiln cannot keep " +
				"to one level on Windows: define the variable in one file, or give --cpu one level")
		}
		if found != nil {
			hooks, name = append(hooks, found...), ".data"
			header.Characteristics |= pe.IMAGE_SCN_MEM_WRITE
			o.define(found[0].Symbol, i+1)
		}
		if name == old {
			continue
		}
		renamed[int32(i+1)] = name
		if len(name) > len(header.Name) {
			name = fmt.Sprint("/", o.names.add(name))
		}
		if len(name) > len(header.Name) {
			return nil, nil, errors.New("its names take more than 10 MB")
		}
		clear(header.Name[:])
		copy(header.Name[:], name)
	}
	for _, entry := range o.table {
		switch {
		case entry.isSection() && renamed[entry.section] != "":
			o.setName(entry.raw, renamed[entry.section])
		case (entry.class == externalClass || entry.class == weakClass) && how.renames(entry.name):
			o.setName(entry.raw, entry.name+how.Suffix)
		}
	}
	content, err := o.encode()
	return content, hooks, err
}

// isolatedSectionName follows MinGW's names, which are the output section, a dollar sign and a COMDAT's symbol. GNU's
// linker merges a function's unwind tables by those names alone.
func isolatedSectionName(name string, characteristics uint32, how Isolation) string {
	output, symbol, hasSymbol := strings.Cut(name, "$")
	if how.Level > 0 && characteristics&pe.IMAGE_SCN_CNT_CODE != 0 {
		output = how.codeSection(".")
	}
	if !hasSymbol {
		return output
	}
	if how.renames(symbol) {
		symbol += how.Suffix
	}
	return output + "$" + symbol
}

func (o *editedCOFF) setName(entry []byte, name string) {
	binary.LittleEndian.PutUint64(entry, uint64(o.names.add(name))<<32)
}

// define adds an external symbol at the start of a section.
func (o *editedCOFF) define(name string, section int) {
	raw := make([]byte, o.symbolSize)
	o.setName(raw, name)
	// In the plain format, the number's upper half is zero and falls on the type.
	binary.LittleEndian.PutUint32(raw[12:], uint32(section))
	raw[len(raw)-2] = externalClass
	o.table = append(o.table, coffEntry{raw: raw})
}

func (o *editedCOFF) encode() ([]byte, error) {
	content := o.content[:o.symbolsAt]
	for _, entry := range o.table {
		content = append(content, entry.raw...)
	}
	countAt := 12
	if o.symbolSize == bigSymbolSize {
		countAt = binary.Size(extendedHeader{}) - 4
	}
	binary.LittleEndian.PutUint32(content[countAt:], uint32((int64(len(content))-o.symbolsAt)/o.symbolSize))
	binary.LittleEndian.PutUint32(o.names, uint32(len(o.names)))
	_, err := binary.Encode(content[o.sectionsAt:], binary.LittleEndian, o.headers)
	return append(content, o.names...), err
}
