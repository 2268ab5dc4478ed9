package binary

import (
	"debug/macho"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

// AlignStringTable moves the string table of each image in a Mach-O file to a multiple of 8 bytes, and renews the
// image's ad hoc signature. After an odd number of indirect symbols, LLVM 21's strip and install_name_tool leave the
// table 4 bytes short of that, and macOS 27 refuses to load the file. Any other file stays as it is.
//
// Nothing else has to move. The table's size is a multiple of 8, so the table also ends 4 bytes short of whatever
// follows it: a signature, a slice, or nothing.
func AlignStringTable(path string) error {
	file, size, err := openSized(path, os.O_RDWR)
	if err != nil {
		return err
	}
	images, err := readImages(file, size)
	for _, m := range images {
		if err == nil {
			err = m.alignStringTable(file)
		}
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return fmt.Errorf("aligning the string table of %s: %w", path, err)
	}
	return nil
}

// alignStringTable leaves an image that it cannot mend to the audit, which says why dyld would refuse that image.
func (m machOImage) alignStringTable(file io.WriterAt) error {
	tables := m.tables()
	i := slices.IndexFunc(tables, func(t table) bool { return t.name == stringTable })
	if i < 0 || tables[i].offset%tableAlignment == 0 {
		return nil
	}
	old, moved := tables[i], tables[i]
	moved.offset += tableAlignment - old.offset%tableAlignment
	isLast := i == len(tables)-1
	hasRoom := isLast && old.size%tableAlignment == 0 || !isLast && moved.end() <= tables[i+1].offset
	lists, err := m.hashPages()
	isCertified := slices.ContainsFunc(lists, func(list pageHashes) bool { return !list.isAdHoc })
	if err != nil || !hasRoom || isCertified {
		return err
	}

	_, start, _ := m.in.Outer()
	out := io.NewOffsetWriter(file, start)
	padded := make([]byte, moved.end()-old.offset)
	if _, err := m.in.ReadAt(padded[moved.offset-old.offset:], int64(old.offset)); err != nil {
		return err
	}
	const offsetField = 16
	err = errors.Join(
		writeAt(out, int64(old.offset), binary.LittleEndian, padded),
		writeAt(out, m.commands(macho.LoadCmdSymtab)[0].offset+offsetField, binary.LittleEndian, uint32(moved.offset)),
		m.extendTo(moved.end(), file, out))
	if err != nil {
		return err
	}
	return m.renewSignature(file)
}

// extendTo makes the last segment, and the image's entry in a universal binary, reach at least to end.
func (m machOImage) extendTo(end uint64, file, out io.WriterAt) error {
	const memorySizeField, fileSizeField, sliceSizeField = 32, 48, 12
	var errs []error
	for i, command := range m.commands() {
		segment, isSegment := m.Loads[i].(*macho.Segment)
		if isSegment && segment.Name == linkEditSegment && end > segment.Offset+segment.Filesz {
			size := end - segment.Offset
			errs = append(errs,
				writeAt(out, command.offset+fileSizeField, binary.LittleEndian, size),
				writeAt(out, command.offset+memorySizeField, binary.LittleEndian, max(size, segment.Memsz)))
		}
	}
	if m.slice != nil && end > uint64(m.slice.Size) {
		errs = append(errs, writeAt(file, m.sliceEntry+sliceSizeField, binary.BigEndian, uint32(end)))
	}
	return errors.Join(errs...)
}

func writeAt(out io.WriterAt, offset int64, order binary.ByteOrder, value any) error {
	return binary.Write(io.NewOffsetWriter(out, offset), order, value)
}
