package binary

import (
	"context"
	"debug/macho"
	"fmt"
	"os"
	"slices"

	"dagger/kiln/internal/sys/ctxio"
)

// The rules in this file are those of dyld 1378 (mach_o/UnsafeHeader.cpp, Image.cpp and Universal.cpp), except that the
// string table's alignment came with macOS 27. dyld waives some rules for a file that names an old SDK. Here every rule
// always holds, because the next SDK or the next macOS ends such a waiver.

// DyldRefusals lists the reasons for which macOS would not load a file. It lists none for a file that is no Mach-O
// program, library or bundle.
func DyldRefusals(ctx context.Context, path string) ([]string, error) {
	file, size, err := openSized(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	images, err := readImages(ctxio.ReaderAt(ctx, file), size)
	var all []string
	for _, m := range images {
		c := dyldCheck{machOImage: m}
		c.checkSlice()
		c.checkCommands()
		c.checkSegments()
		c.checkTables()
		if err := m.checkSignature(); err != nil {
			c.refusals = append(c.refusals, err.Error())
		}
		for _, refusal := range c.refusals {
			if m.slice != nil {
				refusal = "for " + machOProcessor(m.Cpu).platform + ", " + refusal
			}
			all = append(all, refusal)
		}
	}
	return all, err
}

type dyldCheck struct {
	machOImage
	refusals []string
}

func (c *dyldCheck) require(holds bool, otherwise string, args ...any) {
	if !holds {
		c.refusals = append(c.refusals, fmt.Sprintf(otherwise, args...))
	}
}

func (c *dyldCheck) checkSlice() {
	if c.slice == nil {
		return
	}
	page := uint32(4 << 10)
	if c.Cpu == macho.CpuArm64 {
		page = 16 << 10
	}
	c.require(c.slice.Offset%page == 0, "its slice does not start on a page")
	c.require(c.slice.Cpu == c.Cpu, "the universal header names another processor")
}

var knownRequired = []macho.LoadCmd{
	macho.LoadCmdRpath, weakDylib, reexportDylib, dyldInfo, upwardDylib, entryPoint, exportsTrie, chainedFixups,
}

func (c *dyldCheck) checkCommands() {
	for _, command := range c.commands() {
		kind := macho.LoadCmd(command.word(0))
		c.require(kind&requiredByDyld == 0 || slices.Contains(knownRequired, kind),
			"it has the unknown load command %#x", uint32(kind))
	}
	const macOS = 1
	platforms := c.commands(buildVersion)
	isForMacOS := slices.ContainsFunc(platforms, func(command loadCommand) bool { return command.word(2) == macOS })
	c.require(isForMacOS || len(platforms) == 0, "it is for another of Apple's systems")

	c.requireCount("LC_UUID", true, uuidCommand)
	c.requireCount("LC_ID_DYLIB", c.Type == macho.TypeDylib, idDylib)
	if c.Type == macho.TypeExec {
		c.requireCount("LC_MAIN", true, entryPoint, macho.LoadCmdUnixThread)
	}
	c.require(len(c.commands(dyldInfo)) == 0 || len(c.commands(chainedFixups)) == 0,
		"it has both LC_DYLD_INFO_ONLY and LC_DYLD_CHAINED_FIXUPS")
	c.require(c.Cpu != macho.CpuArm64 || len(c.commands(codeSignature)) > 0, "it has no code signature")

	libraries := c.commands(macho.LoadCmdDylib, weakDylib, reexportDylib, upwardDylib)
	c.require(len(libraries) > 0, "it links no library, not even libSystem")
	c.requireUnique("library", libraries)
	c.requireUnique("run path", c.commands(macho.LoadCmdRpath))
}

// requireCount requires one command of some kinds if it is wanted, and else none.
func (c *dyldCheck) requireCount(name string, isWanted bool, kinds ...macho.LoadCmd) {
	count := len(c.commands(kinds...))
	c.require(count > 0 || !isWanted, "it has no %s", name)
	c.require(count == 0 || count == 1 && isWanted, "it has an %s too many", name)
}

func (c *dyldCheck) requireUnique(what string, commands []loadCommand) {
	seen := map[string]bool{}
	for _, command := range commands {
		c.require(!seen[command.path()], "it names the %s %s twice", what, command.path())
		seen[command.path()] = true
	}
}

// permissions has the initial protection of the usual segments, in which 1 is read, 2 is write and 4 is execute.
var permissions = map[string]uint32{"__TEXT": 5, "__DATA": 3, "__DATA_CONST": 3, linkEditSegment: 1}

func (c *dyldCheck) checkSegments() {
	const readOnlyAfterFixups = 0x10
	text := c.Segment("__TEXT")
	c.require(text != nil && text.Offset == 0 && text.Filesz > uint64(c.Cmdsz),
		"its header is not at the start of a segment __TEXT")
	var earlier []*macho.Segment
	sections := c.Sections
	for _, load := range c.Loads {
		s, isSegment := load.(*macho.Segment)
		if !isSegment {
			continue
		}
		own := sections[:s.Nsect]
		sections = sections[s.Nsect:]
		if s.Memsz == 0 && s.Prot == 0 {
			continue // never mapped, like the debug information of a Go program
		}
		wanted, isUsual := permissions[s.Name]
		c.require(!isUsual || s.Prot == wanted, "its segment %s has the wrong permissions", s.Name)
		c.require(s.Name != "__DATA_CONST" || s.Flag&readOnlyAfterFixups != 0 || len(c.commands(splitInfo)) > 0,
			"its segment __DATA_CONST lacks the flag SG_READ_ONLY")
		c.require(s.Filesz <= s.Memsz, "its segment %s is larger in the file than in memory", s.Name)
		for _, section := range own {
			c.require(section.Addr >= s.Addr && within(section.Addr-s.Addr, section.Size, int64(s.Memsz)),
				"its section %s is outside the segment %s", section.Name, s.Name)
		}
		for _, e := range earlier {
			c.require(e.Name != s.Name, "it has two segments %s", s.Name)
			c.require(e.Addr+e.Memsz <= s.Addr && (s.Filesz == 0 || e.Offset+e.Filesz <= s.Offset),
				"its segments %s and %s overlap, or are out of order", e.Name, s.Name)
		}
		earlier = append(earlier, s)
	}
}

func (c *dyldCheck) checkTables() {
	segment, tables := c.Segment(linkEditSegment), c.tables()
	if segment == nil || len(tables) == 0 {
		c.require(false, "it has no tables in a segment %s", linkEditSegment)
		return
	}
	previous := table{name: "segment before " + linkEditSegment, offset: segment.Offset}
	for _, t := range tables {
		alignment := uint64(tableAlignment)
		if t.name == indirectTable {
			alignment = 4
		}
		c.require(t.offset%alignment == 0, "its %s is not aligned to %d bytes", t.name, alignment)
		c.require(t.offset >= previous.end(), "its %s overlaps the %s", t.name, previous.name)
		c.require(t.end() <= segment.Offset+segment.Filesz, "its %s extends past %s", t.name, linkEditSegment)
		previous = t
	}
	if d := c.Dysymtab; d != nil && c.Symtab != nil {
		isInOrder := d.Ilocalsym == 0 && d.Iextdefsym == d.Nlocalsym && d.Iundefsym == d.Iextdefsym+d.Nextdefsym
		c.require(isInOrder && int(d.Iundefsym+d.Nundefsym) == len(c.Symtab.Syms),
			"its two symbol tables do not agree")
	}
}
