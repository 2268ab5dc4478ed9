package binary

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/internal/sys/ctxio"
)

// DSYMContents follows a binary's path in the directory of its separate debug information. The file in that directory
// has the binary's name and headers, but no code.
const DSYMContents = ".dSYM/Contents/Resources/DWARF/"

// DebugDir is the directory of a tree that has separate debug information. Its files have headers, but no code.
const DebugDir = "lib/debug"

// IsDebugInfo reports whether a file of a tree is separate debug information.
func IsDebugInfo(name string) bool {
	return strings.Contains(name, DSYMContents) || strings.HasPrefix(name, DebugDir+"/")
}

// ReadAll calls Read for each file under a directory. whole selects the files to read completely, and may be nil.
// ReadAll continues after an unreadable file, and the returned error names every unreadable file.
func ReadAll(ctx context.Context, dir string, whole func(name string) bool) ([]File, error) {
	var found []File
	var unreadable []error
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		binaries, err := Read(ctx, dir, name, whole != nil && whole(name))
		if err != nil {
			unreadable = append(unreadable, fmt.Errorf("%s: %w", name, err))
		}
		found = append(found, binaries...)
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	return found, errors.Join(unreadable...)
}

// Read returns the binaries in one file. Data, object files and GPU code yield no File, and an archive yields one File
// per platform. By default Read reads only what the dynamic loader reads. If whole is set, Read also reads the symbols
// and the code. Read fails if a binary is damaged, or if a file is named like a library or a program but is something
// else.
//
// Of a universal binary, Read returns the arm64 slice, or else the first slice.
func Read(ctx context.Context, dir, name string, whole bool) ([]File, error) {
	return (&reader{name: name, whole: whole}).readPath(ctx, dir)
}

// ReadSlices is like Read, but returns every slice of a universal binary.
func ReadSlices(ctx context.Context, dir, name string, whole bool) ([]File, error) {
	return (&reader{name: name, whole: whole, allSlices: true}).readPath(ctx, dir)
}

func (r *reader) readPath(ctx context.Context, dir string) ([]File, error) {
	name := r.name
	if IsDebugInfo(name) {
		return nil, nil
	}
	in, err := os.Open(filepath.Join(dir, name))
	if err != nil {
		return nil, err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return nil, err
	}
	r.role = roleOf(name, info.Mode())
	err = r.readFile(io.NewSectionReader(ctxio.ReaderAt(ctx, in), 0, info.Size()))
	if err != nil {
		return nil, err
	}
	return r.files, nil
}

// reader collects the binaries in one file.
type reader struct {
	name           string
	role           *role
	whole, archive bool
	allSlices      bool
	files          []File
}

func (r *reader) readFile(in *io.SectionReader) (err error) {
	// debug/elf and debug/macho are documented to sometimes panic on a malformed file.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it is damaged (%v)", cause)
		}
	}()
	found, err := formatOf(in)
	if err != nil {
		return err
	}
	if err := r.role.check(found, in.Size()); err != nil {
		return err
	}
	if err := r.read(in, found); err != nil {
		return err
	}
	isLoadable := len(r.files) > 0 && !r.archive || found == scriptFormat
	if r.role != nil && r.role.loadable && !isLoadable {
		return fmt.Errorf("it is named like %s, but cannot be loaded", r.role.title)
	}
	return nil
}

func (r *reader) read(in *io.SectionReader, found format) error {
	switch found {
	case elfFormat:
		return r.readELF(in)
	case machOFormat:
		return r.readMachO(in)
	case peFormat:
		// Python packages have launchers for Windows, which are only data on other systems.
		if r.role != windowsImage && !windowsLibrary.MatchString(r.name) {
			return nil
		}
		return r.readPE(in)
	case coffFormat:
		return r.readCOFF(in)
	case universalFormat:
		return r.readUniversal(in)
	case archiveFormat:
		return r.readArchive(in)
	case thinArchiveFormat:
		return errors.New("it is a thin archive, which only refers to object files on the machine that built it")
	case bitcodeFormat:
		return checkBitcode(in)
	case wrappedBitcodeFormat:
		return checkWrappedBitcode(in)
	case cudaFormat:
		return new(File).readCUDA(in, in.Size())
	case hipFormat:
		return new(File).readHIP(in, in.Size())
	}
	return nil
}

var objectFormats = []format{
	elfFormat, machOFormat, coffFormat, bitcodeFormat, wrappedBitcodeFormat, cudaFormat, hipFormat,
}

func (r *reader) readArchive(in *io.SectionReader) error {
	r.archive = true
	isLibrary := r.role == staticLibrary || r.role == importLibrary
	objects := 0
	err := eachMember(in, func(member *io.SectionReader) error {
		found, err := formatOf(member)
		// COFF has no magic number, so only a library's member is taken for COFF.
		if isLibrary && found == dataFormat && isCOFF(member) {
			found = coffFormat
		}
		switch {
		case err != nil:
			return err
		case slices.Contains(objectFormats, found):
			objects++
			return r.read(member, found)
		// Other archives, such as Debian's packages, may contain any file.
		case isLibrary:
			return errors.New("it is not an object file")
		}
		return nil
	})
	if err == nil && objects == 0 && isLibrary {
		return errors.New("the archive is cut off, or has no members")
	}
	return err
}

// file returns the File for a platform, and adds that File on first use.
func (r *reader) file(format Format, platform string) *File {
	i := slices.IndexFunc(r.files, func(f File) bool { return f.Platform == platform })
	if i < 0 {
		i = len(r.files)
		r.files = append(r.files, File{
			Name: r.name, Platform: platform, Format: format, Archive: r.archive, Defines: map[string]int{},
		})
	}
	return &r.files[i]
}
