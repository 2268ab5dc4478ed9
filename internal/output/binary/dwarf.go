package binary

import (
	"bytes"
	"debug/dwarf"
	"debug/elf"
	"debug/macho"
	"debug/pe"
	"os"
)

// ReadDWARF returns the debug information of an object file that a compiler has just written.
func ReadDWARF(path string) (*dwarf.Data, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	in := bytes.NewReader(content)
	found, err := formatOf(in)
	var object interface{ DWARF() (*dwarf.Data, error) }
	switch {
	case err != nil:
	case found == elfFormat:
		object, err = elf.NewFile(in)
	case found == machOFormat:
		object, err = macho.NewFile(in)
	default:
		object, err = pe.NewFile(in)
	}
	if err != nil {
		return nil, err
	}
	return object.DWARF()
}
