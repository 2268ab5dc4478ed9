package toolchain

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"dagger/kiln/images"
	"dagger/kiln/internal/sys/files"
)

// extras holds the files that kiln adds to installed packages, in one directory per lock.
//
//go:embed extras
var extras embed.FS

func (p Packages) extrasDir() string {
	switch facts := p.facts(); {
	case facts.NewerGCC:
		return "extras/newer-gcc"
	case facts.Target != "":
		return "extras/own-sysroot"
	case facts.AppleArchs != nil:
		return "extras/clang"
	case facts.Role == images.MacOSCXXLibrary:
		return "extras/macos-libcxx"
	}
	return p.ownExtrasDir()
}

// ownExtrasDir has the files that the lock shares with no other.
func (p Packages) ownExtrasDir() string { return path.Join("extras", p.Lock.Name) }

// extra returns one of the lock's extra files.
func (p Packages) extra(name string) []byte { return readExtra(path.Join(p.extrasDir(), name)) }

// readExtra reads an embedded file, so a missing file is a bug and causes a panic.
func readExtra(name string) []byte {
	data, err := extras.ReadFile(name)
	if err != nil {
		panic(err)
	}
	return data
}

// id identifies the packages together with their extra files.
func (p Packages) id() string {
	id := p.Lock.ID()
	for _, dir := range slices.Compact([]string{p.extrasDir(), p.ownExtrasDir()}) {
		entries, _ := fs.ReadDir(extras, dir) // most locks have no extra files
		for _, entry := range entries {
			content := readExtra(path.Join(dir, entry.Name()))
			id = fmt.Sprintf("%s-%.6x", p.Lock.Name, sha256.Sum256(append([]byte(id), content...)))
		}
	}
	return id
}

// adjust applies kiln's changes to freshly installed packages.
func (p Packages) adjust(ctx context.Context) error {
	if err := p.dropRunPath(); err != nil {
		return err
	}
	switch facts := p.facts(); {
	case facts.NewerGCC:
		return errors.Join(p.addGCC12Compatibility(), p.addRuntimeToSysroot())
	case facts.Target != "":
		return p.buildSysroot(ctx)
	case facts.AppleArchs != nil:
		return p.addAppleTools(ctx)
	case facts.Role == images.BuilderCompilers:
		return p.addBuilderCompilers()
	case facts.Role == images.MacOSCLibrary:
		return p.addMacOSSysroot()
	case facts.Role == images.MacOSCXXLibrary:
		return p.adaptLibCXX()
	case facts.Role == images.ShellPrograms:
		return p.addShellPrograms()
	}
	return nil
}

// addScript installs one of the extra files as an executable at destination.
func (p Packages) addScript(destination, name string) error {
	return files.Create(destination, bytes.NewReader(p.extra(name)), 0o755)
}

// addGCC12Compatibility appends the extra file gcc12.h to the configuration header of libstdc++.
func (p Packages) addGCC12Compatibility() error {
	triple := cmp.Or(p.facts().Cross.Triple, amd64Triple)
	pattern := path.Join("lib/gcc", triple, "*/include/c++", triple, "bits/c++config.h")
	return p.edit(pattern, func(header []byte) []byte { return append(header, p.extra("gcc12.h")...) })
}

// addRuntimeToSysroot lets a cross linker find what a shared library of C++ needs, when a C program links that library.
// The linker looks for such dependencies only in the sysroot.
func (p Packages) addRuntimeToSysroot() error {
	cross := p.facts().Cross
	if cross.Triple == "" {
		return nil
	}
	dir := path.Join("lib/gcc", cross.Triple, p.Lock.Package("gcc_impl_linux-"+cross.Processor).Version)
	for _, name := range []string{"libstdc++.so.6", "libgcc_s.so.1", "libgomp.so.1"} {
		link := filepath.Join(p.Prefix, cross.Triple, "sysroot/usr/lib64", name)
		if err := files.Symlink(path.Join("../../../..", dir, name), link); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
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
		// Remove the file first, because it may be a hard link into the package cache.
		if err := os.Remove(path); err != nil {
			return err
		}
		if err := files.Write(path, change(text)); err != nil {
			return err
		}
	}
	return nil
}

// dropRunPath stops conda-forge's GCC from adding its library directory to the run path of everything that it links.
// The linker still searches that directory.
func (p Packages) dropRunPath() error {
	return p.edit("lib/gcc/*/*/specs", func(specs []byte) []byte {
		return bytes.ReplaceAll(specs, []byte("-rpath "+p.Prefix), []byte("-rpath-link "+p.Prefix))
	})
}
