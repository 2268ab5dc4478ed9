package binary

import (
	"bytes"
	"cmp"
	"debug/macho"
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

// More load commands that debug/macho does not define. dyld refuses a file with an unknown command that has the bit
// requiredByDyld.
const (
	requiredByDyld = 0x80000000

	uuidCommand    = 0x1b
	splitInfo      = 0x1e
	functionStarts = 0x26
	weakDylib      = 0x18 | requiredByDyld
	reexportDylib  = 0x1f | requiredByDyld
	dyldInfo       = 0x22 | requiredByDyld
	upwardDylib    = 0x23 | requiredByDyld
	entryPoint     = 0x28 | requiredByDyld
	exportsTrie    = 0x33 | requiredByDyld
	chainedFixups  = 0x34 | requiredByDyld
)

const (
	linkEditSegment = "__LINKEDIT"
	// tableAlignment is the size of a pointer, to which dyld wants the tables in linkEditSegment aligned.
	tableAlignment = 8
)

// machOImage is a 64-bit program, library or bundle: a whole Mach-O file, or one slice of a universal binary.
type machOImage struct {
	*macho.File
	in *io.SectionReader
	// slice is nil unless the image is in a universal binary, whose header then has that entry at sliceEntry.
	slice      *macho.FatArchHeader
	sliceEntry int64
}

// readImages returns nothing for a file that dyld does not load, such as a static library.
func readImages(file io.ReaderAt, size int64) ([]machOImage, error) {
	in := io.NewSectionReader(file, 0, size)
	found, err := formatOf(in)
	if err != nil {
		return nil, err
	}
	candidates := []machOImage{{in: in}}
	if found == universalFormat {
		arches, err := readSlices(in)
		if err != nil {
			return nil, err
		}
		candidates = nil
		for i, arch := range arches {
			candidates = append(candidates, machOImage{
				in:    io.NewSectionReader(file, int64(arch.Offset), int64(arch.Size)),
				slice: &arch, sliceEntry: int64(8 + i*binary.Size(arch)),
			})
		}
	}
	var images []machOImage
	for _, m := range candidates {
		found, err := formatOf(m.in)
		if err == nil && found == machOFormat {
			m.File, err = macho.NewFile(m.in)
		}
		if err != nil {
			return nil, err
		}
		if m.File != nil && m.isLoadable() {
			images = append(images, m)
		}
	}
	return images, nil
}

var errUniversal = errors.New("the universal binary is cut off or damaged")

// readSlices parses the universal header itself, because debug/macho cannot read a slice that is an archive.
func readSlices(in *io.SectionReader) ([]macho.FatArchHeader, error) {
	var header struct{ Magic, Count uint32 }
	err := binary.Read(in, binary.BigEndian, &header)
	if err != nil || header.Count == 0 {
		return nil, errUniversal
	}
	arches := make([]macho.FatArchHeader, header.Count) // formatOf has bounded the count
	if err := binary.Read(in, binary.BigEndian, arches); err != nil {
		return nil, errUniversal
	}
	for _, arch := range arches {
		if !within(uint64(arch.Offset), uint64(arch.Size), in.Size()) {
			return nil, errUniversal
		}
	}
	return arches, nil
}

func (m machOImage) isLoadable() bool {
	isLinked := m.Type == macho.TypeExec || m.Type == macho.TypeDylib || m.Type == macho.TypeBundle
	return isLinked && m.Magic == macho.Magic64 && m.ByteOrder == binary.LittleEndian
}

// loadCommand is a load command, with its offset in the image.
type loadCommand struct {
	raw    []byte
	offset int64
}

// word returns the command's ith 32-bit field, or 0 if the command is too short.
func (c loadCommand) word(i int) uint32 {
	if len(c.raw) < 4*i+4 {
		return 0
	}
	return binary.LittleEndian.Uint32(c.raw[4*i:])
}

// path returns the string of a command that names a library or a run path.
func (c loadCommand) path() string {
	text, _, _ := bytes.Cut(c.raw[min(int(c.word(2)), len(c.raw)):], []byte{0})
	return string(text)
}

// commands lists the load commands of some kinds, or all of them if no kind is given.
func (m machOImage) commands(kinds ...macho.LoadCmd) []loadCommand {
	const headerSize = 32
	var found []loadCommand
	offset := int64(headerSize)
	for _, load := range m.Loads {
		command := loadCommand{load.Raw(), offset}
		if len(kinds) == 0 || slices.Contains(kinds, macho.LoadCmd(command.word(0))) {
			found = append(found, command)
		}
		offset += int64(len(command.raw))
	}
	return found
}

// table is a range of linkEditSegment that a load command names.
type table struct {
	name         string
	offset, size uint64
}

func (t table) end() uint64 { return t.offset + t.size }

const (
	stringTable    = "string table"
	indirectTable  = "indirect symbol table"
	signatureTable = "code signature"
)

// tableFields says where the load commands describe their tables. A table's offset is in the field offsetWord, and the
// next field counts its entries.
var tableFields = []struct {
	command    macho.LoadCmd
	offsetWord int
	entrySize  uint64
	name       string
}{
	{macho.LoadCmdSymtab, 2, 16, "symbol table"},
	{macho.LoadCmdSymtab, 4, 1, stringTable},
	{macho.LoadCmdDysymtab, 14, 4, indirectTable},
	{macho.LoadCmdDysymtab, 16, 8, "table of external relocations"},
	{macho.LoadCmdDysymtab, 18, 8, "table of local relocations"},
	{dyldInfo, 2, 1, "rebase table"},
	{dyldInfo, 4, 1, "bind table"},
	{dyldInfo, 6, 1, "weak bind table"},
	{dyldInfo, 8, 1, "lazy bind table"},
	{dyldInfo, 10, 1, "exports trie"},
	{exportsTrie, 2, 1, "exports trie"},
	{chainedFixups, 2, 1, "table of chained fixups"},
	{splitInfo, 2, 1, "table for the shared cache"},
	{functionStarts, 2, 1, "table of function starts"},
	{dataInCode, 2, 1, "table of data in code"},
	{codeSignature, 2, 1, signatureTable},
}

// tables lists the tables that are not empty, in the file's order.
func (m machOImage) tables() []table {
	var found []table
	for _, field := range tableFields {
		for _, command := range m.commands(field.command) {
			size := uint64(command.word(field.offsetWord+1)) * field.entrySize
			if size > 0 {
				found = append(found, table{field.name, uint64(command.word(field.offsetWord)), size})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b table) int { return cmp.Compare(a.offset, b.offset) })
	return found
}
