package binary

import (
	"debug/macho"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

// Mach-O constants that debug/macho does not define.
const (
	idDylib       = 0xd
	codeSignature = 0x1d
	versionMin    = 0x24
	dataInCode    = 0x29
	buildVersion  = 0x32

	debugSymbol, externalSymbol, weakDefinition = 0xe0, 0x01, 0x80
	privateExternal                             = 0x10
	pureInstructions                            = 0x80000000
)

// zeroFillTypes lists the section types that occupy no space in the file.
var zeroFillTypes = []uint32{0x01, 0x0c, 0x12}

func (r *reader) readUniversal(in *io.SectionReader) error {
	arches, err := readSlices(in)
	if err != nil {
		return err
	}
	chosen := arches[0]
	for _, arch := range arches {
		if arch.Cpu == macho.CpuArm64 && chosen.Cpu != macho.CpuArm64 {
			chosen = arch
		}
	}
	if !r.allSlices {
		arches = []macho.FatArchHeader{chosen}
	}
	for _, arch := range arches {
		slice := io.NewSectionReader(in, int64(arch.Offset), int64(arch.Size))
		found, err := formatOf(slice)
		if err != nil || found != machOFormat && found != archiveFormat {
			return errUniversal
		}
		if err := r.read(slice, found); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) readMachO(in *io.SectionReader) error {
	m, err := macho.NewFile(in)
	if err == nil {
		err = checkMachO(m, in.Size())
	}
	if err == nil {
		err = r.describeMachO(m, in)
	}
	if err != nil {
		return fmt.Errorf("the Mach-O file is cut off or damaged: %w", err)
	}
	return nil
}

// checkMachO checks the parts that debug/macho does not read when it opens a file, such as the code and the signature.
func checkMachO(m *macho.File, size int64) error {
	commandsSize := 0
	for _, load := range m.Loads {
		commandsSize += len(load.Raw())
		segment, isSegment := load.(*macho.Segment)
		if isSegment && !within(segment.Offset, segment.Filesz, size) {
			return fmt.Errorf("its segment %q extends past the end of the file", segment.Name)
		}
	}
	if len(m.Loads) == 0 || commandsSize != int(m.Cmdsz) {
		return errors.New("some of its load commands are missing")
	}
	for _, section := range m.Sections {
		isZeroFill := slices.Contains(zeroFillTypes, section.Flags&0xff)
		if !isZeroFill && section.Offset != 0 && !within(uint64(section.Offset), section.Size, size) {
			return fmt.Errorf("its section %s extends past the end of the file", section.Name)
		}
	}
	return nil
}

func machOProcessor(cpu macho.Cpu) processor {
	switch cpu {
	case macho.CpuArm64:
		return processor{platform: "darwin/arm64", decode: decodeArm64}
	case macho.CpuAmd64:
		return processor{platform: "darwin/amd64", decode: decodeX86}
	}
	return processor{platform: "darwin/" + cpu.String()}
}

func (r *reader) describeMachO(m *macho.File, in *io.SectionReader) error {
	if m.Type == macho.TypeObj && !r.archive {
		return nil
	}
	cpu := machOProcessor(m.Cpu)
	f := r.file(MachO, cpu.platform)
	for _, load := range m.Loads {
		f.readLoad(load)
	}
	if !r.whole {
		return nil
	}
	if m.Symtab != nil {
		f.readMachOSymbols(m.Symtab.Syms)
	}
	return f.readMachOCode(m, in, cpu)
}

func (f *File) readMachOSymbols(symbols []macho.Symbol) {
	for _, symbol := range symbols {
		name := strings.TrimPrefix(symbol.Name, "_")
		if symbol.Sect == 0 {
			f.use(name)
		} else if symbol.Type&debugSymbol == 0 {
			f.define(name, symbol.Type&externalSymbol != 0 && symbol.Desc&weakDefinition == 0)
		}
	}
}

// readLoad records one load command.
func (f *File) readLoad(load macho.Load) {
	command := loadCommand{raw: load.Raw()}
	word := command.word
	version := func(i int) string { return fmt.Sprintf("%d.%d", word(i)>>16, word(i)>>8&0xff) }
	switch macho.LoadCmd(word(0)) {
	case macho.LoadCmdDylib:
		f.Needs = append(f.Needs, load.(*macho.Dylib).Name)
	case macho.LoadCmdRpath:
		f.RPaths = append(f.RPaths, load.(*macho.Rpath).Path)
	case idDylib:
		f.InstallName = command.path()
	case versionMin:
		raiseMinimum(&f.Floor, version(2))
	case buildVersion:
		raiseMinimum(&f.Floor, version(3))
	case codeSignature:
		f.Signed = true
	}
}

// CanBeSlice reports whether a file is a Mach-O file or a static library, either of which can be a slice of a universal
// binary.
func CanBeSlice(path string) (bool, error) {
	in, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer in.Close()
	found, err := formatOf(in)
	return found == machOFormat || found == archiveFormat, err
}
