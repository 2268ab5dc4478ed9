package binary

import (
	"debug/elf"
	"debug/pe"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
)

var errNoBuildID = errors.New("it has no build ID: drop whatever in --cmake-args or the source turns --build-id off")

// BuildID returns the build ID of an ELF or PE file, as gdb spells it.
func BuildID(path string, format Format) (string, error) {
	read := elfBuildID
	if format == PE {
		read = peBuildID
	}
	id, err := read(path)
	if err == nil && len(id) < 2 {
		err = errNoBuildID
	}
	return hex.EncodeToString(id), err
}

func elfBuildID(path string) ([]byte, error) {
	file, err := elf.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	section := file.Section(".note.gnu.build-id")
	if section == nil {
		return nil, errNoBuildID
	}
	note, err := section.Data()
	// Three words and the owner, "GNU", come before the ID.
	const headerSize = 16
	return note[min(headerSize, len(note)):], err
}

// debugDirectory is IMAGE_DEBUG_DIRECTORY.
type debugDirectory struct {
	_                   [3]uint32
	Type, _, Address, _ uint32
}

func peBuildID(path string) ([]byte, error) {
	file, err := pe.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	header, is64Bit := file.OptionalHeader.(*pe.OptionalHeader64)
	if !is64Bit {
		return nil, errNoBuildID
	}
	const entrySize, codeView = 28, 2
	m, table := image{file}, header.DataDirectory[pe.IMAGE_DIRECTORY_ENTRY_DEBUG]
	for offset := int64(0); offset < int64(table.Size); offset += entrySize {
		entry, err := readAt[debugDirectory](m.at(table.VirtualAddress), offset)
		if err != nil {
			return nil, fmt.Errorf("its debug directory is cut off: %w", err)
		}
		if entry.Type != codeView {
			continue
		}
		guid, err := readAt[[16]byte](m.at(entry.Address), int64(len("RSDS")))
		// A GUID's first three fields are little-endian.
		slices.Reverse(guid[:4])
		slices.Reverse(guid[4:6])
		slices.Reverse(guid[6:8])
		return guid[:], err
	}
	return nil, errNoBuildID
}
