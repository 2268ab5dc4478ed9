package binary

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
)

// Object is an object file that can be made private to one CPU level. objcopy cannot do that: it renames sections only
// in ELF, and Xcode has no objcopy.
type Object interface {
	// Definitions lists the external symbols that the object defines.
	Definitions() []Definition
	// Isolate returns the changed file. The system no longer runs its constructors and destructors, which are listed in
	// the order of construction. It can be called only once.
	Isolate(Isolation) ([]byte, []Hook, error)
}

// Definition is an external symbol. Its name has the format's prefix.
type Definition struct {
	Name string
	// IsStrongFunction is false for data, and for a function that the linker may merge with others.
	IsStrongFunction, IsHidden bool
}

// Isolation says how to change one object of a level.
type Isolation struct {
	// Defined has the symbols of all the level's objects. Each gets Suffix, and is hidden.
	Defined map[string]Definition
	Suffix  string
	// Level is 0 for the lowest level. A higher level's code moves to sections of its own, by which File.Levels knows
	// it even in a stripped program.
	Level int
	// Label differs between the level's objects.
	Label string
}

// Hook is a constructor or a destructor: the function pointer at Index in the table at Symbol.
type Hook struct {
	Symbol          string
	Index, Priority int
	IsDestructor    bool
}

// ReadObject reads an object file of machine code.
func ReadObject(path string) (Object, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	in := io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
	found, err := formatOf(in)
	switch {
	case err != nil:
		return nil, err
	case found == elfFormat:
		return readELFObject(content)
	case found == machOFormat:
		return readMachOObject(content)
	case found == dataFormat && isCOFF(in):
		return readCOFFObject(content, in)
	}
	return nil, errors.New("it is not an object file with machine code for one processor")
}

func (i Isolation) renames(symbol string) bool {
	_, isDefined := i.Defined[symbol]
	return isDefined
}

// codeSection names a higher level's code. A PE image keeps eight letters of a section's name.
func (i Isolation) codeSection(prefix string) string { return fmt.Sprint(prefix, "kiln", i.Level) }

var levelSection = regexp.MustCompile(`^(?:\.|__)kiln([1-9]\d?)(?:[$_]|$)`)

// levelOf returns the Isolation.Level of a section of code.
func levelOf(section string) int {
	match := levelSection.FindStringSubmatch(section)
	if match == nil {
		return 0
	}
	level, _ := strconv.Atoi(match[1]) // it is digits
	return level
}

func (i Isolation) hookSymbol(section int) string {
	return fmt.Sprint("kiln_hooks_", i.Label, "_", section, i.Suffix)
}

var hookSection = regexp.MustCompile(
	`^(?:\.(init_array|fini_array|ctors|dtors)(?:\.(\d+))?|__(mod_init_func|mod_term_func))$`)

// hooksIn returns nothing unless the section is a table of constructors or destructors.
func hooksIn(section string, size uint64, symbol string) []Hook {
	const pointerSize, lastPriority = 8, 65535
	match := hookSection.FindStringSubmatch(section)
	if match == nil {
		return nil
	}
	kind := match[1] + match[3]
	// The older sections count priorities down, and run from their ends.
	isBackward := kind == "ctors" || kind == "dtors"
	priority, err := strconv.Atoi(match[2])
	if err != nil {
		priority = lastPriority
	} else if isBackward {
		priority = lastPriority - priority
	}
	var hooks []Hook
	for index := range int(size / pointerSize) {
		atExit := kind == "fini_array" || kind == "dtors" || kind == "mod_term_func"
		hooks = append(hooks, Hook{symbol, index, priority, atExit})
	}
	if isBackward {
		slices.Reverse(hooks)
	}
	return hooks
}

// nameTable is an object's table of names, each of which ends in a zero byte.
type nameTable []byte

// add returns the name's offset.
func (t *nameTable) add(name string) uint32 {
	offset := len(*t)
	*t = append(append(*t, name...), 0)
	return uint32(offset)
}

// padded makes the length of content a multiple of 8.
func padded(content []byte) []byte { return append(content, make([]byte, -len(content)&7)...) }
