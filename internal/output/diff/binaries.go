package diff

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/output/manifest"
)

// This file has the sections that describe the programs and libraries.

var versionInName = regexp.MustCompile(`(\.\d+)+(\.dylib)?$`)

// linked returns the programs, libraries and wheels, each by its path without a library's version.
func (o output) linked() map[string]manifest.File {
	found := map[string]manifest.File{}
	for _, file := range o.Files {
		isLinked := slices.Contains([]string{".", "bin", "lib", "lib/runtime"}, path.Dir(file.Path))
		if isLinked && file.Link == "" && filepath.IsLocal(file.Path) {
			found[versionInName.ReplaceAllString(file.Path, "$2")] = file
		}
	}
	return found
}

// read returns the first binary in a file, or nil.
func (o output) read(ctx context.Context, name string, whole bool) (*binary.File, error) {
	info, err := os.Lstat(filepath.Join(o.dir, name))
	if err != nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s has lost its file %s: run `kiln verify` on it", o.dir, name)
	}
	found, err := binary.Read(ctx, o.dir, name, whole)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(found) == 0 {
		return nil, nil
	}
	return &found[0], nil
}

func binaries(ctx context.Context, o output) (facts, error) {
	found := facts{}
	for name, file := range o.linked() {
		found[name] = ""
		if file.Path != name {
			found[name] = path.Base(file.Path)
		}
		read, err := o.read(ctx, file.Path, false)
		if err != nil {
			return nil, err
		}
		if read == nil {
			continue
		}
		for _, needed := range read.Needs {
			found[name+" needs "+needed] = ""
		}
	}
	return found, nil
}

// symbols has each C symbol of a library, and the number of a shared library's C++ symbols.
func symbols(ctx context.Context, o output) (facts, error) {
	found := facts{}
	for name, file := range o.linked() {
		isLibrary := path.Dir(name) == "lib" && path.Ext(name) != ".lib" || path.Ext(name) == ".dll"
		if !isLibrary {
			continue
		}
		exports, err := o.exports(ctx, file.Path)
		if err != nil {
			return nil, err
		}
		mangled := 0
		for _, symbol := range exports {
			if strings.HasPrefix(symbol, "_Z") {
				mangled++
			} else {
				found[path.Base(name)+": "+symbol] = ""
			}
		}
		if mangled > 0 {
			found[path.Base(name)+": C++ symbols"] = fmt.Sprint(mangled)
		}
	}
	return found, nil
}

func (o output) exports(ctx context.Context, name string) ([]string, error) {
	file, err := o.read(ctx, name, path.Ext(name) == ".a")
	switch {
	case err != nil || file == nil:
		return nil, err
	case file.Archive:
		return file.Globals, nil
	case file.Format == binary.PE:
		return file.Exports, nil
	}
	exports, err := binary.Exports(filepath.Join(o.dir, name))
	return slices.Collect(maps.Keys(exports)), err
}

// compareSizes has a line for each file in both outputs whose size changed, and a line for the total.
func compareSizes(oldOutput, newOutput output) []string {
	before, after := oldOutput.linked(), newOutput.linked()
	var lines []string
	for _, name := range namesIn(before, after) {
		old, was := before[name]
		now, is := after[name]
		if was && is && old.Size != now.Size {
			lines = append(lines, describeSizes(name, old.Size, now.Size))
		}
	}
	return append(lines, describeSizes("in all", oldOutput.size(), newOutput.size()))
}

func (o output) size() (total int64) {
	for _, file := range o.Files {
		total += file.Size
	}
	return total
}

func describeSizes(name string, old, now int64) string {
	bytes := func(size int64) string { return humanize.Bytes(uint64(max(0, size))) }
	return fmt.Sprintf("~ %s: %s -> %s (%+d bytes)", name, bytes(old), bytes(now), now-old)
}
