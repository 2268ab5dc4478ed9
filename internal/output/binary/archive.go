package binary

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

const archiveMagic = "!<arch>\n"

var errArchive = errors.New("the archive is cut off or damaged")

// member is a file in a static archive.
type member struct {
	name    string
	content *io.SectionReader
	// next is the offset of the following member.
	next int64
}

// eachMember calls visit for each file in a static archive of GNU or Apple format. It skips the symbol index and the
// table of long names.
func eachMember(in *io.SectionReader, visit func(*io.SectionReader) error) error {
	var index *member
	longNames := io.NewSectionReader(in, 0, 0)
	starts := map[uint64]bool{}
	for offset := int64(len(archiveMagic)); offset < in.Size(); {
		m, err := memberAt(in, offset)
		if err != nil {
			return err
		}
		_, isIndex := indexLayouts[m.name]
		switch {
		case isIndex && index == nil:
			index = &m
		case isIndex: // Windows libraries have a second index, with a different layout
		case m.name == "//":
			longNames = m.content
		default:
			starts[uint64(offset)] = true
			if err := visit(m.content); err != nil {
				return fmt.Errorf("its member %s: %w", m.fullName(longNames), err)
			}
		}
		offset = m.next
	}
	if index == nil {
		return nil
	}
	return checkIndex(*index, starts)
}

const maxNameLength = 256

// memberAt parses the member header at offset.
func memberAt(in *io.SectionReader, offset int64) (member, error) {
	header := make([]byte, 60)
	_, err := in.ReadAt(header, offset)
	if err != nil || string(header[58:]) != "`\n" {
		return member{}, errArchive
	}
	offset += int64(len(header))
	size, err := strconv.ParseInt(strings.TrimSpace(string(header[48:58])), 10, 64)
	if err != nil || size < 0 || size+size%2 > in.Size()-offset {
		return member{}, errArchive
	}
	m := member{name: strings.TrimSpace(string(header[:16])), next: offset + size + size%2}
	// Apple's format stores a long name in front of the content.
	var nameSize int64
	if digits, isLong := strings.CutPrefix(m.name, "#1/"); isLong {
		nameSize, err = strconv.ParseInt(digits, 10, 64)
		if err != nil || nameSize < 0 || nameSize > size {
			return member{}, errArchive
		}
		name, err := io.ReadAll(io.NewSectionReader(in, offset, min(nameSize, maxNameLength)))
		if err != nil {
			return member{}, err
		}
		m.name = strings.TrimRight(string(name), "\x00")
	}
	m.content = io.NewSectionReader(in, offset+nameSize, size-nameSize)
	return m, nil
}

// fullName returns the member's name for error messages. GNU's format stores a long name as a slash followed by an
// offset into the table of long names.
func (m member) fullName(longNames io.ReaderAt) string {
	name := m.name
	offset, err := strconv.ParseInt(strings.TrimPrefix(name, "/"), 10, 64)
	if err == nil && name[0] == '/' {
		// A read error is ignored, because the caller is already reporting a more important error.
		text, _ := io.ReadAll(io.NewSectionReader(longNames, offset, maxNameLength))
		name, _, _ = strings.Cut(string(text), "\n")
	}
	return strings.TrimSuffix(name, "/")
}

// indexLayout describes an archive's symbol index. GNU's index has a count, then the offset of each symbol's member, in
// big-endian words. Apple's index has a size in bytes, then a name and an offset for each symbol, in little-endian
// words.
type indexLayout struct {
	wordSize uint64
	apple    bool
}

var indexLayouts = map[string]indexLayout{
	"/": {4, false}, "/SYM64/": {8, false},
	"__.SYMDEF": {4, true}, "__.SYMDEF SORTED": {4, true},
	"__.SYMDEF_64": {8, true}, "__.SYMDEF_64 SORTED": {8, true},
}

func (l indexLayout) readWord(in io.Reader) (uint64, error) {
	var word [8]byte
	if l.apple {
		_, err := io.ReadFull(in, word[:l.wordSize])
		return binary.LittleEndian.Uint64(word[:]), err
	}
	_, err := io.ReadFull(in, word[8-l.wordSize:])
	return binary.BigEndian.Uint64(word[:]), err
}

// checkIndex detects an archive that was truncated between two members. Only the index can reveal that, because the
// format has no total length and no end marker.
func checkIndex(index member, starts map[uint64]bool) error {
	layout := indexLayouts[index.name]
	in := bufio.NewReader(index.content)
	words, err := layout.readWord(in)
	if err != nil {
		return errArchive
	}
	if layout.apple {
		words /= layout.wordSize
	}
	for i := range words {
		word, err := layout.readWord(in)
		isOffset := !layout.apple || i%2 == 1
		if err != nil || isOffset && !starts[word] {
			return fmt.Errorf("%w: its index refers to a missing member", errArchive)
		}
	}
	return nil
}
