package binary

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

// format is a file's type according to its first bytes.
type format int

const (
	dataFormat format = iota
	scriptFormat
	elfFormat
	machOFormat
	universalFormat
	peFormat
	coffFormat
	archiveFormat
	thinArchiveFormat
	bitcodeFormat
	wrappedBitcodeFormat
	cudaFormat
	hipFormat
)

const universalMagic = "\xca\xfe\xba\xbe"

var magics = map[string]format{
	"#!":                      scriptFormat,
	elf.ELFMAG:                elfFormat,
	"\xce\xfa\xed\xfe":        machOFormat,
	"\xcf\xfa\xed\xfe":        machOFormat,
	"\xfe\xed\xfa\xce":        machOFormat,
	"\xfe\xed\xfa\xcf":        machOFormat,
	archiveMagic:              archiveFormat,
	"!<thin>\n":               thinArchiveFormat,
	bitcodeStart:              bitcodeFormat,
	bitcodeMagic + "\x21\x0c": bitcodeFormat, // before LLVM 3.8 the module's block came first
	"\xde\xc0\x17\x0b":        wrappedBitcodeFormat,
	"\x50\xed\x55\xba":        cudaFormat,
	bundleMagic:               hipFormat,
	"CCOB\x01\x00":            hipFormat,
	"CCOB\x02\x00":            hipFormat,
	"CCOB\x03\x00":            hipFormat,
}

func formatOf(in io.ReaderAt) (format, error) {
	buffer := make([]byte, len(bundleMagic))
	size, err := in.ReadAt(buffer, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return dataFormat, err
	}
	start := string(buffer[:size])
	// A Java class file has the same magic number. Its version is where a universal binary has its slice count.
	const firstJavaVersion = 45
	if strings.HasPrefix(start, universalMagic) && binary.BigEndian.Uint32(buffer[4:]) < firstJavaVersion {
		return universalFormat, nil
	}
	if isPE(in, start) {
		return peFormat, nil
	}
	for magic, found := range magics {
		if strings.HasPrefix(start, magic) {
			return found, nil
		}
	}
	return dataFormat, nil
}

// role is a file's expected type according to its name.
type role struct {
	title   string
	name    *regexp.Regexp
	formats []format
	// loadable means that the system must be able to load the file. An object file or GPU code does not qualify.
	loadable bool
}

var (
	staticLibrary = &role{
		title: "a static library", name: regexp.MustCompile(`^lib.*\.a$`),
		formats: []format{archiveFormat, thinArchiveFormat, universalFormat},
	}
	// A program's name has no extension, but can end in a version, such as protoc-3.13.0.0.
	program = &role{
		title: "a program", name: regexp.MustCompile(`^[^.]+(\.\d+)*$`),
		formats: []format{elfFormat, machOFormat, universalFormat, scriptFormat}, loadable: true,
	}
	// The patterns are narrow, since a wheel's data files can have any extension.
	libraries = []*role{
		staticLibrary,
		{
			title: "a shared library", name: regexp.MustCompile(`\.(so|dylib)$|^lib.*\.so(\.\d+)+$`),
			formats: []format{elfFormat, machOFormat, universalFormat}, loadable: true,
		},
		{
			title: "LLVM bitcode", name: regexp.MustCompile(`^lib.*\.bc$`),
			formats: []format{bitcodeFormat, wrappedBitcodeFormat, hipFormat},
		},
		{
			title: "GPU code", name: regexp.MustCompile(`\.(hsaco|cubin|fatbin)$`),
			formats: []format{elfFormat, cudaFormat, hipFormat},
		},
	}
)

// These roles hold only in a tree's own directories, because wheels can have such files for other purposes.
var (
	importLibrary = &role{
		title: "an import library", name: regexp.MustCompile(`^lib/[^/]+\.lib$`), formats: []format{archiveFormat},
	}
	windowsImage = &role{
		title: "a DLL or a program for Windows", name: regexp.MustCompile(`^bin/[^/]+\.(dll|exe)$`),
		formats: []format{peFormat}, loadable: true,
	}
)

// windowsLibrary matches the names under which a package has DLLs.
var windowsLibrary = regexp.MustCompile(`\.(dll|pyd|node)$`)

// roleOf returns the role that a file's name implies, or nil if the file may contain anything.
func roleOf(name string, mode fs.FileMode) *role {
	base := path.Base(name)
	for _, library := range libraries {
		if library.name.MatchString(base) {
			return library
		}
	}
	for _, windows := range []*role{importLibrary, windowsImage} {
		if windows.name.MatchString(name) {
			return windows
		}
	}
	if path.Base(path.Dir(name)) == "bin" && mode&0o100 != 0 && program.name.MatchString(base) {
		return program
	}
	return nil
}

// check returns an error if the format does not match the role. A nil role accepts any format.
func (r *role) check(found format, size int64) error {
	switch {
	case r == nil || slices.Contains(r.formats, found):
		return nil
	case size == 0:
		return fmt.Errorf("it is named like %s, but is empty", r.title)
	}
	return fmt.Errorf("it is named like %s, but has a different format", r.title)
}

// within reports whether a byte range lies inside a file of the given size.
func within(offset, length uint64, size int64) bool {
	return length == 0 || offset <= uint64(size) && length <= uint64(size)-offset
}
