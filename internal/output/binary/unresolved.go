package binary

import (
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// CheckEngineSymbols refuses a binary of dir that uses a symbol of an engine which none of the binaries exports.
// The link of an extension module does not, because it leaves every missing symbol to the interpreter.
func CheckEngineSymbols(dir string, binaries []File) error {
	used, exported := map[string]Set{}, map[string]bool{}
	for _, file := range binaries {
		var undefined Set
		err := eachDynamicSymbol(filepath.Join(dir, file.Name), file.Format, func(name string, isDefined bool) {
			if isDefined {
				exported[name] = true
			} else if engineSymbol.MatchString(name) {
				undefined.Add(name)
			}
		})
		if err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
		used[file.Name] = undefined
	}
	for _, file := range binaries {
		missing := slices.DeleteFunc(used[file.Name], func(name string) bool { return exported[name] })
		if len(missing) > 0 {
			return fmt.Errorf("%s would not load, because no library that it links has %.200s: "+
				"link the library that defines it, or see with `kiln diff` whether the engine has dropped it",
				file.Name, strings.Join(missing, ", "))
		}
	}
	return nil
}

// eachDynamicSymbol leaves out weak references, which may stay undefined. A PE file has no undefined symbols.
func eachDynamicSymbol(path string, format Format, visit func(name string, isDefined bool)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	switch format {
	case ELF:
		return eachELFSymbol(file, visit)
	case MachO:
		return eachMachOSymbol(file, visit)
	}
	return nil
}

func eachELFSymbol(file *os.File, visit func(name string, isDefined bool)) error {
	e, err := elf.NewFile(file)
	if err != nil {
		return err
	}
	symbols, err := e.DynamicSymbols()
	if errors.Is(err, elf.ErrNoSymbols) {
		return nil
	}
	for _, symbol := range symbols {
		if isDefined := symbol.Section != elf.SHN_UNDEF; isDefined || elf.ST_BIND(symbol.Info) != elf.STB_WEAK {
			visit(symbol.Name, isDefined)
		}
	}
	return err
}

func eachMachOSymbol(file *os.File, visit func(name string, isDefined bool)) error {
	const weakReference = 0x40
	symbols, err := machOExternals(file)
	for _, symbol := range symbols {
		if isDefined := symbol.Sect != 0; isDefined || symbol.Desc&weakReference == 0 {
			visit(symbol.Name, isDefined)
		}
	}
	return err
}
