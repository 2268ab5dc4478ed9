package binary

import (
	"bufio"
	"debug/pe"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// isPE reports whether a file is a program or a DLL for Windows. start has the file's first bytes.
func isPE(in io.ReaderAt, start string) bool {
	if !strings.HasPrefix(start, "MZ") {
		return false
	}
	const signatureOffset = 0x3c
	offset, err := readAt[uint32](in, signatureOffset)
	if err != nil {
		return false
	}
	signature, err := readAt[[4]byte](in, int64(offset))
	return err == nil && string(signature[:]) == "PE\x00\x00"
}

func peProcessor(machine uint16) processor {
	switch machine {
	case pe.IMAGE_FILE_MACHINE_AMD64:
		return processor{platform: "windows/amd64", decode: decodeX86}
	case pe.IMAGE_FILE_MACHINE_ARM64:
		return processor{platform: "windows/arm64"}
	case pe.IMAGE_FILE_MACHINE_I386:
		return processor{platform: "windows/386"}
	}
	return processor{platform: fmt.Sprintf("windows/%#x", machine)}
}

func (r *reader) readPE(in *io.SectionReader) error {
	file, err := pe.NewFile(in)
	if err == nil {
		err = r.describePE(image{file}, in.Size())
	}
	if err != nil {
		return fmt.Errorf("the PE file is cut off or damaged: %w", err)
	}
	return nil
}

func (r *reader) describePE(m image, size int64) error {
	for _, section := range m.Sections {
		if !within(uint64(section.Offset), uint64(section.Size), size) {
			return fmt.Errorf("its section %s extends past the end of the file", section.Name)
		}
	}
	cpu := peProcessor(m.Machine)
	f := r.file(PE, cpu.platform)
	f.Timestamp = m.TimeDateStamp
	f.DLL = m.Characteristics&pe.IMAGE_FILE_DLL != 0
	header, is64Bit := m.OptionalHeader.(*pe.OptionalHeader64)
	if !is64Bit {
		return nil
	}
	f.Floor = fmt.Sprint(header.MajorSubsystemVersion, ".", header.MinorSubsystemVersion)
	var err error
	f.Needs, err = m.needs(header)
	if err != nil {
		return err
	}
	f.Exports, err = m.exports(header)
	if err != nil || !r.whole {
		return err
	}
	if err := f.readPESymbols(m); err != nil {
		return err
	}
	for _, section := range m.Sections {
		if section.Characteristics&pe.IMAGE_SCN_CNT_CODE == 0 {
			continue
		}
		length := int64(min(section.Size, section.VirtualSize))
		code := io.NewSectionReader(section, 0, length)
		if err := f.readCode(cpu, section.Name, code, length); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) readPESymbols(m image) error {
	imported, err := m.ImportedSymbols()
	if err != nil {
		return err
	}
	// The symbol table also defines a stub for each imported function, and for nothing else in an import.
	skipped := map[string]bool{}
	for _, entry := range imported {
		name, _, _ := strings.Cut(entry, ":")
		f.use(name)
		skipped[name] = true
	}
	for _, name := range f.Exports {
		f.define(name, true)
		skipped[name] = true
	}
	for _, symbol := range m.Symbols {
		if symbol.SectionNumber > 0 && !skipped[symbol.Name] {
			f.define(symbol.Name, false)
		}
	}
	return nil
}

// image reads the tables that debug/pe does not read. They are found by their addresses in memory.
type image struct{ *pe.File }

// at returns the rest of the section that has an address. The reader is empty if no section has the address.
func (m image) at(address uint32) *io.SectionReader {
	for _, section := range m.Sections {
		if address >= section.VirtualAddress && address-section.VirtualAddress < section.Size {
			offset := address - section.VirtualAddress
			return io.NewSectionReader(section, int64(offset), int64(section.Size-offset))
		}
	}
	return io.NewSectionReader(strings.NewReader(""), 0, 0)
}

func readCString(in io.Reader) (string, error) {
	text, err := bufio.NewReaderSize(in, 128).ReadString(0)
	if err != nil {
		return "", errors.New("a name is cut off")
	}
	return strings.TrimSuffix(text, "\x00"), nil
}

// needs lists the imported DLLs, including those that are loaded on first use.
func (m image) needs(header *pe.OptionalHeader64) ([]string, error) {
	var names []string
	for _, table := range []struct{ directory, entrySize, nameOffset int64 }{
		{pe.IMAGE_DIRECTORY_ENTRY_IMPORT, 20, 12},
		{pe.IMAGE_DIRECTORY_ENTRY_DELAY_IMPORT, 32, 4},
	} {
		address := header.DataDirectory[table.directory].VirtualAddress
		for offset := table.nameOffset; address != 0; offset += table.entrySize {
			nameAddress, err := readAt[uint32](m.at(address), offset)
			if err != nil {
				return nil, errors.New("its table of imports is cut off")
			}
			if nameAddress == 0 {
				break
			}
			name, err := readCString(m.at(nameAddress))
			if err != nil {
				return nil, err
			}
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// exportDirectory is IMAGE_EXPORT_DIRECTORY, up to the address of the names.
type exportDirectory struct {
	_               [6]uint32
	Count, _, Names uint32
}

func (m image) exports(header *pe.OptionalHeader64) ([]string, error) {
	address := header.DataDirectory[pe.IMAGE_DIRECTORY_ENTRY_EXPORT].VirtualAddress
	if address == 0 {
		return nil, nil
	}
	cutOff := errors.New("its table of exports is cut off")
	directory, err := readAt[exportDirectory](m.at(address), 0)
	if err != nil {
		return nil, cutOff
	}
	var names []string
	for i := range int64(directory.Count) {
		nameAddress, err := readAt[uint32](m.at(directory.Names), 4*i)
		if err != nil {
			return nil, cutOff
		}
		name, err := readCString(m.at(nameAddress))
		if err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, nil
}
