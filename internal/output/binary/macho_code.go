package binary

import (
	"debug/macho"
	"errors"
	"io"
)

// dataRange is an entry of LC_DATA_IN_CODE. On x86-64, clang puts a function's jump tables right after the function.
type dataRange struct {
	// Start is an address in an object file, and an offset from the header in a linked file.
	Start        uint32
	Length, Kind uint16
}

// dataRanges returns the ranges in the file's order, which is ascending.
func dataRanges(m *macho.File, in *io.SectionReader) ([]dataRange, error) {
	const commandSize, entrySize = 16, 8
	var ranges []dataRange
	for _, load := range m.Loads {
		raw := load.Raw()
		if len(raw) != commandSize || m.ByteOrder.Uint32(raw) != dataInCode {
			continue
		}
		offset, size := int64(m.ByteOrder.Uint32(raw[8:])), int64(m.ByteOrder.Uint32(raw[12:]))
		for at := offset; at < offset+size; at += entrySize {
			entry, err := readAt[dataRange](in, at)
			if err != nil {
				return nil, errors.New("its list of data in code extends past the end of the file")
			}
			ranges = append(ranges, entry)
		}
	}
	return ranges, nil
}

func (f *File) readMachOCode(m *macho.File, in *io.SectionReader, cpu processor) error {
	ranges, err := dataRanges(m, in)
	if err != nil {
		return err
	}
	for _, section := range m.Sections {
		if section.Flags&pureInstructions == 0 {
			continue
		}
		base := int64(section.Offset)
		if m.Type == macho.TypeObj {
			base = int64(section.Addr)
		}
		read := func(from, to int64) error {
			return f.readCode(cpu, section.Name, io.NewSectionReader(section, from, to-from), to-from)
		}
		done, size := int64(0), int64(section.Size)
		for _, data := range ranges {
			start := int64(data.Start) - base
			if start < done || start >= size {
				continue
			}
			if err := read(done, start); err != nil {
				return err
			}
			done = min(start+int64(data.Length), size)
		}
		if err := read(done, size); err != nil {
			return err
		}
	}
	return nil
}
