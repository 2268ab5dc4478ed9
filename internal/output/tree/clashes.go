package tree

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
)

// Binutils runs one of the toolchain's binary utilities, such as nm, and returns its output.
type Binutils func(ctx context.Context, name string, args ...string) (string, error)

// strongSymbols lists the symbols of a static library that only one object of a program may define.
func (t symbolTable) strongSymbols(ctx context.Context, archive string) ([]string, error) {
	style, strong := "--portability", regexp.MustCompile(`(?m)^(\S+) [TDBR] `)
	switch t.format {
	case binary.PE:
		return binary.StrongCOFFSymbols(archive)
	case binary.MachO:
		style, strong = "-m", regexp.MustCompile(`(?m)\) (?:private )?external (?:\[.*\] )?(\S+)$`)
	case binary.ELF:
	}
	listing, err := t.binutils(ctx, "nm", style, "--extern-only", "--defined-only", archive)
	var symbols []string
	for _, match := range strong.FindAllStringSubmatch(listing, -1) {
		symbols = append(symbols, match[1])
	}
	return symbols, err
}

// definition is where a symbol is defined.
type definition struct {
	engine  *Part
	archive string
}

// symbolTable has the strong symbols of a tree's static libraries.
type symbolTable struct {
	out         string
	format      binary.Format
	binutils    Binutils
	definitions map[string][]definition
}

// RenameClashes renames the symbols of static libraries that would stop a program from linking. Those are the symbols
// of vendored code, of which the program may have its own copy, and the symbols that two engines define if one engine
// keeps the symbol to itself, such as a helper trim(). It warns of any other clash.
func RenameClashes(
	ctx context.Context, out string, parts []Part, format binary.Format, binutils Binutils, log *proc.Log,
) error {
	// The audit checks ggml's own symbols.
	engines := slices.DeleteFunc(slices.Clone(parts), func(part Part) bool { return part.Private == nil })
	table := symbolTable{out: out, format: format, binutils: binutils, definitions: map[string][]definition{}}
	for i := range engines {
		if err := table.read(ctx, &engines[i]); err != nil {
			return err
		}
	}
	renames := map[string][]string{}
	for _, symbol := range slices.Sorted(maps.Keys(table.definitions)) {
		all := table.definitions[symbol]
		var kept []definition
		for _, d := range all {
			private, err := table.isPrivate(symbol, d, len(all) > 1)
			if err != nil {
				return err
			}
			if private {
				renames[d.engine.Name] = append(renames[d.engine.Name], symbol)
			} else {
				kept = append(kept, d)
			}
		}
		if len(kept) > 1 {
			log.Printf("warning: %s and %s both define %s, so a program that uses it from both will not link",
				kept[0].archive, kept[1].archive, symbol)
		}
	}
	for _, part := range engines {
		if err := table.rename(ctx, part, renames[part.Name], log); err != nil {
			return err
		}
	}
	return nil
}

// read records one definition for each strong symbol of an engine.
func (t symbolTable) read(ctx context.Context, engine *Part) error {
	for _, archive := range staticLibraries(t.out, *engine) {
		symbols, err := t.strongSymbols(ctx, archive)
		if err != nil {
			return err
		}
		for _, symbol := range symbols {
			known := t.definitions[symbol]
			if !slices.ContainsFunc(known, func(d definition) bool { return d.engine == engine }) {
				t.definitions[symbol] = append(known, definition{engine, filepath.Base(archive)})
			}
		}
	}
	return nil
}

// plainName matches the names that C code can define, and not those that a compiler generates.
var plainName = regexp.MustCompile(`^[A-Za-z]\w*$`)

// isPrivate reports whether a definition should be renamed. clashes says that another engine defines the symbol too.
func (t symbolTable) isPrivate(symbol string, d definition, clashes bool) (bool, error) {
	symbol = strings.TrimPrefix(symbol, t.format.SymbolPrefix())
	startsSymbol := func(prefix string) bool { return strings.HasPrefix(symbol, prefix) }
	isVendored := slices.Contains(d.engine.Private.Archives, d.archive) && plainName.MatchString(symbol)
	switch {
	case strings.HasPrefix(symbol, "_Z"):
		return clashes && d.engine.Private.CXXLibrary == d.archive, nil
	case slices.ContainsFunc(d.engine.Private.Prefixes, startsSymbol):
		return true, nil
	case !clashes && !isVendored:
		return false, nil
	}
	declared, err := t.declares(d.engine, symbol)
	return !declared, err
}

// declares reports whether a public header, or one of the engine's helper headers, has a C name.
func (t symbolTable) declares(engine *Part, name string) (bool, error) {
	include := os.DirFS(filepath.Join(t.out, "include"))
	headers, err := files.List(include)
	if err != nil {
		return false, err
	}
	word := regexp.MustCompile(`\b` + regexp.QuoteMeta(name) + `\b`)
	for _, header := range headers {
		dir, _, isHelper := strings.Cut(header, "/")
		if isHelper && dir != engine.Title {
			continue
		}
		text, err := fs.ReadFile(include, header)
		if err != nil || bytes.Contains(text, []byte(name)) && word.Match(text) {
			return true, err
		}
	}
	return false, nil
}

// With link-time optimization, GCC's objects have no symbol table to change, and clang's are bitcode.
var notMachineCode = regexp.MustCompile(
	`LTO-compiled|not recognized as a valid object file|unsupported object file format`)

// rename renames symbols in all archives of a part, so that the references between its archives still hold.
func (t symbolTable) rename(ctx context.Context, part Part, symbols []string, log *proc.Log) error {
	if len(symbols) == 0 {
		return nil
	}
	args := []string{"--enable-deterministic-archives"}
	for _, symbol := range symbols {
		args = append(args, "--redefine-sym", symbol+"="+symbol+"."+part.Private.Suffix)
		if t.format == binary.PE {
			// MinGW reaches a variable through a pointer, and the linker merges the pointers of one name.
			const pointer = ".refptr."
			args = append(args, "--redefine-sym", pointer+symbol+"="+pointer+symbol+"."+part.Private.Suffix)
		}
	}
	for _, archive := range staticLibraries(t.out, part) {
		_, err := t.binutils(ctx, "objcopy", append(slices.Clip(args), archive)...)
		var remedy string
		switch {
		case err == nil:
			continue
		case errors.Is(err, exec.ErrNotFound):
			// Xcode has no objcopy.
			remedy = "put LLVM's llvm-objcopy on PATH as objcopy"
		case notMachineCode.MatchString(err.Error()):
			remedy = "build without link-time optimization"
		default:
			return err
		}
		log.Printf("warning: %s keeps names such as %s, which can clash with another engine's or a program's own: %s",
			part.Title, symbols[0], remedy)
		return nil
	}
	return nil
}
