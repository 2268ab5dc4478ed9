package audit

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

	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/output/npm"
	"dagger/kiln/internal/output/wheel"
	archives "dagger/kiln/internal/sys/archive"
	"dagger/kiln/internal/sys/files"
)

// read fails only if the output's directory cannot be listed, or on a signal. It records every other error.
func (s *subject) read(ctx context.Context) (err error) {
	s.found, s.unopened, err = manifest.Survey(ctx, s.dir, s.manifest)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(s.unopened)) {
		s.cannotRead(name, s.unopened[name])
	}
	s.lost = lossOf(s.manifest.Files, s.found)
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

// isModule tells a binding's own code from the libraries that it carries, which their tree's audit has read.
var isModule = regexp.MustCompile(`\.(node|pyd|(abi3|cpython-[\w-]+)\.so)$`).MatchString

func (s *subject) readBinary(ctx context.Context, dir, name string, whole bool) ([]binary.File, error) {
	if s.promises.Platform().Halves != nil {
		return binary.ReadSlices(ctx, dir, name, whole)
	}
	return binary.Read(ctx, dir, name, whole)
}

func (s *subject) readLoose(ctx context.Context, name string) {
	found, err := s.readBinary(ctx, s.dir, name, s.isCompiledHere(name))
	if err == nil && len(found) == 0 && s.promises.IsProgram(name) {
		err = fmt.Errorf("it is a program of %s, but is not a binary", s.manifest.Request.Command)
	}
	if err != nil {
		s.cannotRead(name, err)
	}
	s.loose = append(s.loose, found...)
}

// readPacked unpacks a wheel or a zip that kiln built into dir, and reads the binaries in it.
func (s *subject) readPacked(ctx context.Context, file manifest.File, dir string) error {
	archive := filepath.Join(s.dir, file.Path)
	switch {
	case !s.promises.Packed || s.promises.Foreign:
		return nil
	case path.Ext(file.Path) == ".whl":
		w, err := wheel.Unpack(ctx, archive, dir)
		if err != nil {
			return err
		}
		s.wheels[file.Path] = w
	case path.Ext(file.Path) == npm.Extension:
		if _, err := archives.ExtractTarGzip(ctx, archive, dir, archives.NoLinks); err != nil {
			return err
		}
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
	// Machine code takes long to read, so it is read only if there is a promise to check it against.
	promisesCode := len(s.promises.CPUKernel) > 0 || len(s.promises.Kernels) > 0
	for _, name := range names {
		isBundled := strings.Contains(name, ".libs/")
		readsCode := promisesCode && !isBundled || s.promises.IsBinding && isModule(name)
		inside, err := s.readBinary(ctx, dir, name, readsCode)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			s.cannotRead(path.Join(file.Path, name), err)
		}
		for _, one := range inside {
			one.Name = path.Join(file.Path, one.Name)
			if s.promises.IsBinding {
				s.loose = append(s.loose, one)
			} else {
				s.packed = append(s.packed, one)
			}
		}
	}
	return nil
}

// isLatestCopy reports whether a file is the copy of a zip under the name "latest".
func (s *subject) isLatestCopy(file manifest.File) bool {
	const latest = "-latest.zip"
	return strings.HasSuffix(file.Path, latest) && slices.ContainsFunc(s.found, func(other manifest.File) bool {
		return other.SHA256 == file.SHA256 && !strings.HasSuffix(other.Path, latest)
	})
}
