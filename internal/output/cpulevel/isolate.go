package cpulevel

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/target/platform"
)

// IsolateCommand is the hidden kiln subcommand that calls Isolate.
const IsolateCommand = "isolate"

// LevelMark and a level's name start that level's arguments of Isolate.
const LevelMark = "--level="

// builtLevel is one compile of the CPU backend.
type builtLevel struct {
	platform.CPULevel
	// Place counts the levels from 1.
	Place int
	// paths has the objects to read, and then as many to write.
	paths []string
}

// Suffix ends the names of the level's symbols. Debuggers show a C++ name with such a suffix as a clone.
func (l builtLevel) Suffix() string { return "." + strings.ReplaceAll(l.Name, "-", "_") }

// dispatcher is the data of dispatcher.c.tmpl.
type dispatcher struct {
	Levels []builtLevel
	// Entries has the functions that every level defines, and Renamed has every level's new names.
	Entries []binary.Definition
	Renamed []string

	HookTables                []string
	Constructors, Destructors []hookCall
}

// hookCall calls a constructor or a destructor if the level at Place was chosen.
type hookCall struct {
	binary.Hook
	Place, Table int
}

// Isolate copies the objects of the CPU backend's levels, so that the levels share no symbol and none of them runs by
// itself. It writes the C source that chooses among them to dispatcherPath. Each level, from the lowest, has these
// arguments: its mark, its objects, and the paths of the copies.
func Isolate(platformName, dispatcherPath string, args []string) error {
	var d dispatcher
	target := platform.Find(platformName)
	for _, arg := range args {
		name, isMark := strings.CutPrefix(arg, LevelMark)
		switch {
		case target != nil && isMark:
			d.Levels = append(d.Levels, builtLevel{CPULevel: target.CPULevel(name), Place: len(d.Levels) + 1})
		case d.Levels == nil:
			return fmt.Errorf("expected a platform, a file and %sNAME", LevelMark)
		default:
			last := &d.Levels[len(d.Levels)-1]
			last.paths = append(last.paths, arg)
		}
	}
	for _, level := range d.Levels {
		if err := d.add(level); err != nil {
			return fmt.Errorf("the CPU backend for %s: %w", level.Name, err)
		}
	}
	byPriority := func(a, b hookCall) int { return cmp.Compare(a.Priority, b.Priority) }
	slices.SortStableFunc(d.Constructors, byPriority)
	slices.SortStableFunc(d.Destructors, byPriority)
	slices.Reverse(d.Destructors)

	var code bytes.Buffer
	if err := templates.ExecuteTemplate(&code, "dispatcher.c.tmpl", d); err != nil {
		return err
	}
	return files.Write(dispatcherPath, code.Bytes())
}

func (d *dispatcher) add(level builtLevel) error {
	inputs, outputs := level.paths[:len(level.paths)/2], level.paths[len(level.paths)/2:]
	if len(inputs) != len(outputs) {
		return errors.New("it has a source of a kind that kiln does not know: give --cpu one level")
	}
	var objects []binary.Object
	defined := map[string]binary.Definition{}
	for _, path := range inputs {
		object, err := binary.ReadObject(path)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		objects = append(objects, object)
		for _, definition := range object.Definitions() {
			if !defined[definition.Name].IsStrongFunction {
				defined[definition.Name] = definition
			}
		}
	}
	d.addSymbols(level, defined)
	for i, object := range objects {
		content, hooks, err := object.Isolate(binary.Isolation{
			Defined: defined, Suffix: level.Suffix(), Level: level.Place - 1, Label: fmt.Sprint(i),
		})
		if err != nil {
			return fmt.Errorf("%s: %w", inputs[i], err)
		}
		d.addHooks(level, hooks)
		if err := files.Write(outputs[i], content); err != nil {
			return err
		}
	}
	return nil
}

func (d *dispatcher) addSymbols(level builtLevel, defined map[string]binary.Definition) {
	for _, name := range slices.Sorted(maps.Keys(defined)) {
		d.Renamed = append(d.Renamed, name+level.Suffix())
		if level.Place == 1 {
			d.Entries = append(d.Entries, defined[name])
		}
	}
	d.Entries = slices.DeleteFunc(d.Entries, func(entry binary.Definition) bool {
		return !defined[entry.Name].IsStrongFunction
	})
}

func (d *dispatcher) addHooks(level builtLevel, hooks []binary.Hook) {
	for _, hook := range hooks {
		if !slices.Contains(d.HookTables, hook.Symbol) {
			d.HookTables = append(d.HookTables, hook.Symbol)
			d.Renamed = append(d.Renamed, hook.Symbol)
		}
		calls := &d.Constructors
		if hook.IsDestructor {
			calls = &d.Destructors
		}
		// The linker keeps one copy of an inline variable's constructor.
		call := hookCall{hook, level.Place, slices.Index(d.HookTables, hook.Symbol)}
		if !slices.Contains(*calls, call) {
			*calls = append(*calls, call)
		}
	}
}
