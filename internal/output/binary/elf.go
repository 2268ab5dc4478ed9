package binary

import (
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

func (r *reader) readELF(in *io.SectionReader) error {
	e, err := elf.NewFile(in)
	if err == nil {
		err = checkELF(e, in.Size())
	}
	if err == nil {
		err = r.describeELF(e)
	}
	if err != nil {
		return fmt.Errorf("the ELF file is cut off or damaged: %w", err)
	}
	return nil
}

// checkELF rejects damage that debug/elf accepts silently, and that would hide some of the file's code or dependencies.
func checkELF(e *elf.File, size int64) error {
	if !slices.ContainsFunc(e.Sections, func(section *elf.Section) bool { return section.Name != "" }) {
		return errors.New("it has no section headers")
	}
	for _, section := range e.Sections {
		// Some CUDA-specific section types also occupy no space in the file.
		inFile := section.Type != elf.SHT_NOBITS && section.Type != elf.SHT_NULL && section.Type < elf.SHT_LOPROC
		if inFile && !within(section.Offset, section.FileSize, size) {
			return fmt.Errorf("its section %s extends past the end of the file", section.Name)
		}
		if section.Flags&elf.SHF_COMPRESSED != 0 && section.Flags&(elf.SHF_ALLOC|elf.SHF_EXECINSTR) != 0 {
			return fmt.Errorf("its section %s is marked as compressed", section.Name)
		}
	}
	for _, segment := range e.Progs {
		if !within(segment.Off, segment.Filesz, size) {
			return errors.New("a segment extends past the end of the file")
		}
		if segment.Type != elf.PT_DYNAMIC || segment.Filesz == 0 {
			continue
		}
		tables, err := e.DynValue(elf.DT_STRTAB)
		if err != nil {
			return err
		}
		if len(tables) == 0 || e.SectionByType(elf.SHT_DYNSYM) == nil {
			return errors.New("its dynamic sections are missing")
		}
	}
	return nil
}

func elfProcessor(machine elf.Machine) processor {
	switch machine {
	case elf.EM_X86_64:
		return processor{platform: "linux/amd64", decode: decodeX86}
	case elf.EM_AARCH64:
		return processor{platform: "linux/arm64", decode: decodeArm64}
	}
	return processor{platform: machine.String()}
}

func (r *reader) describeELF(e *elf.File) error {
	if e.Type == elf.ET_REL && !r.archive || e.Machine == elf.EM_CUDA || e.Machine == elf.EM_AMDGPU {
		return nil
	}
	if !r.archive && len(e.Progs) == 0 {
		return errors.New("it has no segments")
	}
	cpu := elfProcessor(e.Machine)
	f := r.file(ELF, cpu.platform)
	if err := f.readDynamic(e); err != nil {
		return err
	}
	if !r.whole {
		return nil
	}
	symbols, err := e.Symbols()
	if errors.Is(err, elf.ErrNoSymbols) {
		symbols, err = e.DynamicSymbols()
	}
	if err != nil && !errors.Is(err, elf.ErrNoSymbols) {
		return err
	}
	for _, symbol := range symbols {
		if symbol.Section == elf.SHN_UNDEF {
			f.use(symbol.Name)
		} else {
			strong := elf.ST_BIND(symbol.Info) == elf.STB_GLOBAL && elf.ST_TYPE(symbol.Info) == elf.STT_FUNC
			f.define(symbol.Name, strong)
		}
	}
	for _, section := range e.Sections {
		if err := f.readSection(cpu, section); err != nil {
			return err
		}
	}
	return nil
}

// bitcodeSection matches the sections in which clang embeds bitcode, for link-time optimization and for HIP's
// relocatable device code.
var bitcodeSection = regexp.MustCompile(`^(\.llvmbc$|\.llvm\.lto$|` + bundleMagic + `)`)

func (f *File) readSection(cpu processor, section *elf.Section) error {
	switch {
	case section.Flags&elf.SHF_COMPRESSED == 0 && bitcodeSection.MatchString(section.Name):
		return checkEmbeddedBitcode(io.NewSectionReader(section, 0, int64(section.Size)))
	case section.Type != elf.SHT_PROGBITS || section.Flags&elf.SHF_COMPRESSED != 0:
	case section.Flags&elf.SHF_EXECINSTR != 0:
		return f.readCode(cpu, section.Name, section.Open(), int64(section.Size))
	case section.Name == ".nv_fatbin" || section.Name == "__nv_relfatbin":
		return f.readCUDA(section, int64(section.Size))
	case section.Name == ".hip_fatbin":
		return f.readHIP(section, int64(section.Size))
	}
	return nil
}

// sameRelease maps each version of CXXABI and libgcc_s since GCC 8 to the GLIBCXX of the release that introduced it.
var sameRelease = map[string]string{
	"CXXABI_1.3.12": "3.4.26",
	"CXXABI_1.3.13": "3.4.29",
	"CXXABI_1.3.14": "3.4.31",
	"CXXABI_1.3.15": "3.4.33",
	"CXXABI_1.3.16": "3.4.34",
	"CXXABI_1.3.17": "3.4.35",
	"GCC_11.0":      "3.4.29",
	"GCC_12.0.0":    "3.4.30",
	"GCC_13.0.0":    "3.4.31",
	"GCC_14.0":      "3.4.33",
	"GCC_14.0.0":    "3.4.33",
}

// cxxFloor returns the GLIBCXX version of the oldest GCC whose runtime has a symbol version, or "" for any.
func cxxFloor(symbolVersion string) string {
	if version, isGLIBCXX := strings.CutPrefix(symbolVersion, "GLIBCXX_"); isGLIBCXX {
		return version
	}
	return sameRelease[symbolVersion]
}

// readDynamic reads what the dynamic loader needs: libraries, search paths and symbol versions.
func (f *File) readDynamic(e *elf.File) error {
	values := map[elf.DynTag][]string{}
	for _, tag := range []elf.DynTag{elf.DT_NEEDED, elf.DT_RPATH, elf.DT_RUNPATH} {
		entries, err := e.DynString(tag)
		if err != nil {
			return err
		}
		values[tag] = entries
		// DynString silently skips an entry whose string is missing.
		offsets, err := e.DynValue(tag)
		if err != nil || len(offsets) != len(values[tag]) {
			return fmt.Errorf("its %s cannot be read", tag)
		}
	}
	f.Needs = values[elf.DT_NEEDED]
	for _, list := range slices.Concat(values[elf.DT_RPATH], values[elf.DT_RUNPATH]) {
		f.RPaths = append(f.RPaths, strings.FieldsFunc(list, func(c rune) bool { return c == ':' })...)
	}
	symbols, err := e.ImportedSymbols()
	if err != nil && !errors.Is(err, elf.ErrNoSymbols) {
		return err
	}
	for _, symbol := range symbols {
		if version, isGlibc := strings.CutPrefix(symbol.Version, "GLIBC_"); isGlibc {
			raiseMinimum(&f.Floor, version)
		}
		raiseMinimum(&f.CXXFloor, cxxFloor(symbol.Version))
	}
	return nil
}
