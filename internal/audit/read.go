package audit

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/internal/binary"
	"dagger/kiln/internal/files"
	"dagger/kiln/internal/manifest"
	"dagger/kiln/internal/wheel"
)

// read fails only if there is no manifest to audit by, or on a signal. Any other file that it cannot read is noted.
func (s *subject) read(ctx context.Context) (err error) {
	s.Manifest, err = manifest.Read(s.dir)
	if err != nil {
		return err
	}
	s.found, s.unopened, err = manifest.Survey(ctx, s.dir, s.Manifest)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(s.unopened)) {
		s.cannotRead(name, s.unopened[name])
	}
	s.lost = lossOf(s.Files, s.found)
	for i, file := range s.found {
		if file.Link != "" || s.lost.links[file.Path] {
			continue
		}
		s.readLoose(ctx, file.Path)
		err := s.readPacked(ctx, file, filepath.Join(s.Scratch, fmt.Sprint("archive-", i)))
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			s.cannotRead(file.Path, err)
		}
	}
	return nil
}

func (s *subject) cannotRead(name string, err error) {
	s.unreadable = append(s.unreadable, name+": "+err.Error())
}

func (s *subject) readLoose(ctx context.Context, name string) {
	found, err := binary.Read(ctx, s.dir, name, s.compiledHere(name))
	if err == nil && len(found) == 0 && s.isProgram(name) {
		err = fmt.Errorf("it is a program of %s, but is no binary", s.Request.Command)
	}
	if err != nil {
		s.cannotRead(name, err)
	}
	s.loose = append(s.loose, found...)
}

// isProgram reports whether the build links a file, which a script can then not stand in for.
func (s *subject) isProgram(name string) bool {
	dir, base := path.Split(name)
	return dir == "bin/" && slices.Contains(s.Request.Programs, base) || base == "rocshmem_functional_tests"
}

// readPacked unpacks a wheel or a zip that kiln built into directory, and reads the binaries in it.
func (s *subject) readPacked(ctx context.Context, file manifest.File, dir string) error {
	switch archive := filepath.Join(s.dir, file.Path); {
	case s.Request.Wheels == nil || s.foreign():
		return nil
	case path.Ext(file.Path) == ".whl":
		w, err := wheel.Unpack(ctx, archive, dir)
		if err != nil {
			return err
		}
		s.wheels[file.Path] = w
	case path.Ext(file.Path) == ".zip" && !s.isLatestCopy(file):
		if err := wheel.Unzip(ctx, archive, dir); err != nil {
			return err
		}
	default:
		return nil
	}
	names, err := files.List(os.DirFS(dir))
	if err != nil {
		return err
	}
	s.unpacked[file.Path] = dir
	for _, name := range names {
		// Only SGLang's kernels have a level or GPUs to hold their code against.
		whole := s.Request.Wheels.Profile != "" && !strings.Contains(name, ".libs/")
		inside, err := binary.Read(ctx, dir, name, whole)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			s.cannotRead(path.Join(file.Path, name), err)
		}
		for _, one := range inside {
			one.Name = path.Join(file.Path, one.Name)
			s.packed = append(s.packed, one)
		}
	}
	return nil
}

// isLatestCopy reports whether a file is libtorch's second zip, with the same bytes as the first.
func (s *subject) isLatestCopy(file manifest.File) bool {
	const latest = "-latest.zip"
	return strings.HasSuffix(file.Path, latest) && slices.ContainsFunc(s.found, func(other manifest.File) bool {
		return other.SHA256 == file.SHA256 && !strings.HasSuffix(other.Path, latest)
	})
}
