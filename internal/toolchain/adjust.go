package toolchain

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"dagger/kiln/images"
	"dagger/kiln/internal/files"
)

// extras has, in a directory for each lock, the files that kiln adds to its packages.
//
//go:embed extras
var extras embed.FS

func (p Packages) extrasDir() string {
	if newerGCC[p.Lock.Name] != "" {
		return "extras/newer-gcc"
	}
	return path.Join("extras", p.Lock.Name)
}

// newerGCC maps the locks with a later GCC than 12 to their targets. They share their extras.
var newerGCC = map[string]string{images.Arm64.Name: arm64Triple, images.WheelGCC.Name: amd64Triple}

// extra returns one of them. They are compiled in, so a missing one is a bug and panics.
func (p Packages) extra(name string) []byte {
	data, err := extras.ReadFile(path.Join(p.extrasDir(), name))
	if err != nil {
		panic(err)
	}
	return data
}

// id names the packages together with their extras.
func (p Packages) id() string {
	entries, _ := fs.ReadDir(extras, p.extrasDir()) // most locks have none
	id := p.Lock.ID()
	for _, entry := range entries {
		id = fmt.Sprintf("%s-%.6x", p.Lock.Name, sha256.Sum256(append([]byte(id), p.extra(entry.Name())...)))
	}
	return id
}

// adjust finishes an install.
func (p Packages) adjust(ctx context.Context) error {
	switch p.Lock.Name {
	case images.Arm64.Name, images.WheelGCC.Name:
		triple := newerGCC[p.Lock.Name]
		return errors.Join(p.dropRunPath(), p.edit(path.Join("lib/gcc", triple, "*/include/c++", triple, "bits/c++config.h"),
			func(header []byte) []byte { return append(header, p.extra("gcc12.h")...) }))
	case images.Zig.Name:
		return p.addMacOSCompilers()
	case images.BuilderGCC.Name:
		return errors.Join(p.dropRunPath(), p.addBuilderCompilers())
	case images.MacOSHeaders.Name:
		return p.addMacOSSysroot()
	case images.MacOSLibCXX.Name:
		return p.addLibCXXStub()
	case images.Clang.Name:
		if err := errors.Join(p.addMacOSCompilers(), files.Create(p.bin("otool"), bytes.NewReader(p.extra("otool.sh")), 0o755)); err != nil {
			return err
		}
		return p.addAvailabilityCheck(ctx)
	}
	return p.dropRunPath()
}

// added lists the programs and libraries that adjust adds, which no package's record names.
func (p Packages) added() []string {
	switch p.Lock.Name {
	case images.Zig.Name:
		return []string{"bin/macos-cc", "bin/macos-c++"}
	case images.Clang.Name:
		return []string{"bin/macos-cc", "bin/macos-c++", "bin/otool"}
	case images.BuilderGCC.Name:
		return []string{
			builderPrograms + "/gcc", builderPrograms + "/g++", builderPrograms + "/cc", builderPrograms + "/c++",
		}
	case images.MacOSHeaders.Name:
		return []string{macOSSysroot + "/usr/lib/libSystem.tbd"}
	case images.MacOSLibCXX.Name:
		return []string{"stubs/libc++.tbd", "lib/libmacos-cxx.tbd"}
	}
	return nil
}

// edit rewrites the files that match a pattern.
func (p Packages) edit(pattern string, change func([]byte) []byte) error {
	found, err := filepath.Glob(filepath.Join(p.Prefix, pattern))
	if err != nil {
		return err
	}
	for _, path := range found {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		// Removed first, in case it is a hard link into the package cache.
		if err := errors.Join(os.Remove(path), files.Write(path, change(text))); err != nil {
			return err
		}
	}
	return nil
}

// gccSpecs matches the files that dropRunPath edits.
const gccSpecs = "lib/gcc/*/*/specs"

// dropRunPath stops conda-forge's GCC from writing its own directory into everything that it links.
// The linker still searches that directory.
func (p Packages) dropRunPath() error {
	return p.edit(gccSpecs, func(specs []byte) []byte {
		return bytes.ReplaceAll(specs, []byte("-rpath "+p.Prefix), []byte("-rpath-link "+p.Prefix))
	})
}
