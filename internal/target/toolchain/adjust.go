package toolchain

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"dagger/kiln/images"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/target/platform"
)

// extras holds the files that kiln adds to installed packages, in one directory per lock.
//
//go:embed extras
var extras embed.FS

func (p Packages) extrasDir() string {
	if p.newerGCC() != "" {
		return "extras/newer-gcc"
	}
	if p.target() != "" {
		return "extras/own-sysroot"
	}
	return path.Join("extras", p.Lock.Name)
}

// newerGCC returns the target triple of a lock whose GCC is newer than 12, or the empty string for other locks. These
// locks share one extras directory.
func (p Packages) newerGCC() string {
	if p.Lock.Name == images.WheelGCC.Name {
		return amd64Triple
	}
	return p.cross().Triple
}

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
	entries, _ := fs.ReadDir(extras, p.extrasDir()) // most locks have no extra files
	id := p.Lock.ID()
	for _, entry := range entries {
		id = fmt.Sprintf("%s-%.6x", p.Lock.Name, sha256.Sum256(append([]byte(id), p.extra(entry.Name())...)))
	}
	return id
}

// adjust applies kiln's changes to freshly installed packages.
func (p Packages) adjust(ctx context.Context) error {
	if p.newerGCC() != "" {
		if err := p.dropRunPath(); err != nil {
			return err
		}
		return p.addGCC12Compatibility()
	}
	if p.target() != "" {
		return p.buildSysroot(ctx)
	}
	switch p.Lock.Name {
	case images.BuilderGCC.Name:
		if err := p.dropRunPath(); err != nil {
			return err
		}
		return p.addBuilderCompilers()
	case images.MacOSHeaders.Name:
		return p.addMacOSSysroot()
	case images.MacOSLibCXX.Name, images.UniversalLibCXX.Name:
		return p.addLibCXXStub()
	case images.ClangUniversal.Name:
		if err := p.addMacOSCompilers(); err != nil {
			return err
		}
		// clang runs lipo to join the outputs for two processors.
		if err := files.Symlink("llvm-lipo", p.bin("lipo")); err != nil {
			return err
		}
		return p.addAvailabilityCheck(ctx, platform.DarwinUniversal)
	case images.Clang.Name:
		if err := p.addMacOSCompilers(); err != nil {
			return err
		}
		if err := p.addScript(p.bin("otool"), "otool.sh"); err != nil {
			return err
		}
		return p.addAvailabilityCheck(ctx, platform.DarwinArm64)
	}
	return p.dropRunPath()
}

// addScript installs one of the extra files as an executable at destination.
func (p Packages) addScript(destination, name string) error {
	return files.Create(destination, bytes.NewReader(p.extra(name)), 0o755)
}

// addGCC12Compatibility appends the extra file gcc12.h to the configuration header of libstdc++.
func (p Packages) addGCC12Compatibility() error {
	triple := p.newerGCC()
	pattern := path.Join("lib/gcc", triple, "*/include/c++", triple, "bits/c++config.h")
	return p.edit(pattern, func(header []byte) []byte { return append(header, p.extra("gcc12.h")...) })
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
