package binary

import (
	"bufio"
	"bytes"
	"debug/pe"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
)

// This file reads object files for Windows. debug/pe reads neither the members of an import library nor the big format,
// to which clang switches for a large C++ file.

// coffObject is the part of an object file's header that all its formats share.
type coffObject struct {
	in                    *io.SectionReader
	machine               uint16
	timestamp             uint32
	sectionsAt, symbolsAt int64
	sections, symbols     int64
	symbolSize            int64
}

// extendedHeader is ANON_OBJECT_HEADER_BIGOBJ. An import has the same first five fields, with version 0.
type extendedHeader struct {
	Start                        extendedStart
	_                            [32]byte
	Sections, SymbolsAt, Symbols uint32
}

type extendedStart struct {
	Zero, Ones, Version, Machine uint16
	Timestamp                    uint32
}

// The sizes of a symbol in the plain and the big format, and of a section header.
const (
	plainSymbolSize = 18
	bigSymbolSize   = 20
	sectionSize     = 40
)

var errCOFF = errors.New("the COFF object is cut off or damaged")

var coffMachines = []uint16{pe.IMAGE_FILE_MACHINE_AMD64, pe.IMAGE_FILE_MACHINE_ARM64, pe.IMAGE_FILE_MACHINE_I386}

func isCOFF(in io.ReaderAt) bool {
	start, err := readAt[extendedStart](in, 0)
	return err == nil && (start.isExtended() || slices.Contains(coffMachines, start.Zero))
}

func (s extendedStart) isExtended() bool { return s.Zero == 0 && s.Ones == 0xffff }

func openCOFF(in *io.SectionReader) (coffObject, error) {
	start, err := readAt[extendedStart](in, 0)
	o := coffObject{in: in, machine: start.Machine, timestamp: start.Timestamp}
	switch {
	case err != nil:
	case !start.isExtended():
		var header pe.FileHeader
		header, err = readAt[pe.FileHeader](in, 0)
		o = coffObject{
			in: in, machine: header.Machine, timestamp: header.TimeDateStamp, symbolSize: plainSymbolSize,
			sections:   int64(header.NumberOfSections),
			sectionsAt: int64(binary.Size(header)) + int64(header.SizeOfOptionalHeader),
			symbols:    int64(header.NumberOfSymbols), symbolsAt: int64(header.PointerToSymbolTable),
		}
	case start.Version > 0:
		var header extendedHeader
		header, err = readAt[extendedHeader](in, 0)
		o.sections, o.sectionsAt = int64(header.Sections), int64(binary.Size(header))
		o.symbols, o.symbolsAt, o.symbolSize = int64(header.Symbols), int64(header.SymbolsAt), bigSymbolSize
	}
	if err != nil || max(o.sectionsAt+o.sections*sectionSize, o.namesAt()) > in.Size() {
		return o, errCOFF
	}
	return o, nil
}

func (o coffObject) namesAt() int64 { return o.symbolsAt + o.symbols*o.symbolSize }

// names returns the table of long names, which follows the symbols and starts with its own size.
func (o coffObject) names() ([]byte, error) {
	if o.symbolsAt == 0 {
		return nil, nil
	}
	start := o.namesAt()
	size, err := readAt[uint32](o.in, start)
	if err != nil || !within(uint64(start), uint64(size), o.in.Size()) {
		return nil, errCOFF
	}
	return io.ReadAll(io.NewSectionReader(o.in, start, int64(size)))
}

// nameAt returns the text at an offset, up to the first zero byte.
func nameAt(table []byte, offset uint64) string {
	name, _, _ := bytes.Cut(table[min(offset, uint64(len(table))):], []byte{0})
	return string(name)
}

// coffSymbol is an external symbol.
type coffSymbol struct {
	name string
	// strong is false for a definition that the linker may merge with others, such as an inline function.
	defined, strong, function bool
}

// The storage classes of symbols.
const externalClass, staticClass, weakClass = 2, 3, 105

// coffEntry is an entry of the symbol table. raw includes its auxiliary records.
type coffEntry struct {
	raw           []byte
	index         int64
	name          string
	section       int32
	class, extras byte
}

// isSection reports whether the entry is a section's own symbol, which comes before the symbols in the section.
func (e coffEntry) isSection() bool { return e.class == staticClass && e.extras > 0 }

func (o coffObject) hasSection(e coffEntry) bool {
	return e.section > 0 && int64(e.section) <= o.sections
}

func (o coffObject) entries(names []byte) ([]coffEntry, error) {
	table, err := io.ReadAll(io.NewSectionReader(o.in, o.symbolsAt, o.symbols*o.symbolSize))
	if err != nil {
		return nil, err
	}
	var entries []coffEntry
	for size, index := o.symbolSize, int64(0); len(table) > 0; {
		entry := coffEntry{index: index, class: table[size-2], extras: table[size-1], name: nameAt(table[:8], 0)}
		records := 1 + int64(entry.extras)
		if records*size > int64(len(table)) {
			return nil, errCOFF
		}
		// The plain format has room for up to 0xfeff sections. The values above that are special, and negative in the
		// big format.
		entry.section = int32(binary.LittleEndian.Uint16(table[12:]))
		if size == bigSymbolSize {
			entry.section = int32(binary.LittleEndian.Uint32(table[12:]))
		}
		if binary.LittleEndian.Uint32(table) == 0 {
			entry.name = nameAt(names, uint64(binary.LittleEndian.Uint32(table[4:])))
		}
		entry.raw, table = table[:records*size], table[records*size:]
		entries, index = append(entries, entry), index+records
	}
	return entries, nil
}

func (o coffObject) externalSymbols(entries []coffEntry) []coffSymbol {
	const functionType, selectionOffset = 0x20, 14
	var symbols []coffSymbol
	mayRepeat := map[int32]bool{}
	for _, entry := range entries {
		switch {
		case entry.isSection():
			mayRepeat[entry.section] = entry.raw[o.symbolSize+selectionOffset] > pe.IMAGE_COMDAT_SELECT_NODUPLICATES
		case entry.class == externalClass:
			symbols = append(symbols, coffSymbol{
				name: entry.name, defined: entry.section != 0, function: entry.raw[o.symbolSize-4] == functionType,
				strong: o.hasSection(entry) && !mayRepeat[entry.section] && !strings.HasPrefix(entry.name, ".weak."),
			})
		}
	}
	return symbols
}

func sectionName(section pe.SectionHeader32, names []byte) string {
	name := nameAt(section.Name[:], 0)
	// A long name is a slash and an offset.
	offset, err := strconv.ParseUint(strings.TrimPrefix(name, "/"), 10, 32)
	if err != nil {
		return name
	}
	return nameAt(names, offset)
}

func (r *reader) readCOFF(in *io.SectionReader) error {
	o, err := openCOFF(in)
	if err != nil {
		return err
	}
	cpu := peProcessor(o.machine)
	f := r.file(PE, cpu.platform)
	if f.Timestamp == 0 {
		f.Timestamp = o.timestamp
	}
	names, err := o.names()
	if err != nil || !r.whole {
		return err
	}
	entries, err := o.entries(names)
	if err != nil {
		return err
	}
	for _, symbol := range o.externalSymbols(entries) {
		if symbol.defined {
			f.define(symbol.name, symbol.strong && symbol.function)
		} else {
			f.use(symbol.name)
		}
	}
	return f.readCOFFCode(o, names, cpu)
}

func (f *File) readCOFFCode(o coffObject, names []byte, cpu processor) error {
	headers := bufio.NewReader(io.NewSectionReader(o.in, o.sectionsAt, o.sections*sectionSize))
	for range o.sections {
		var section pe.SectionHeader32
		if err := binary.Read(headers, binary.LittleEndian, &section); err != nil {
			return errCOFF
		}
		name := sectionName(section, names)
		start, size := int64(section.PointerToRawData), int64(section.SizeOfRawData)
		if start != 0 && start+size > o.in.Size() {
			return fmt.Errorf("%w: its section %s extends past the end of the file", errCOFF, name)
		}
		if start == 0 || section.Characteristics&pe.IMAGE_SCN_CNT_CODE == 0 {
			continue
		}
		if err := f.readCode(cpu, name, io.NewSectionReader(o.in, start, size), size); err != nil {
			return err
		}
	}
	return nil
}

// StrongCOFFSymbols lists the symbols of a static library for Windows that only one object of a program may define. nm
// cannot tell these symbols from inline functions.
func StrongCOFFSymbols(path string) ([]string, error) {
	library, size, err := openSized(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer library.Close()
	var strong []string
	err = eachMember(io.NewSectionReader(library, 0, size), func(member *io.SectionReader) error {
		if !isCOFF(member) {
			return nil // bitcode, with link-time optimization
		}
		o, err := openCOFF(member)
		if err != nil {
			return err
		}
		names, err := o.names()
		if err != nil {
			return err
		}
		entries, err := o.entries(names)
		for _, symbol := range o.externalSymbols(entries) {
			if symbol.strong {
				strong = append(strong, symbol.name)
			}
		}
		return err
	})
	return strong, err
}
