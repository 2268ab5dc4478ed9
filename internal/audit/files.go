package audit

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/binary"
	"dagger/kiln/internal/ctxio"
	"dagger/kiln/internal/files"
	"dagger/kiln/internal/manifest"
	"dagger/kiln/internal/wheel"
)

func checkFiles(_ context.Context, s *subject, r *Result) error {
	// A file that could not be opened is not missing too.
	recorded := slices.DeleteFunc(slices.Clone(s.Files), s.isUnopened)
	differences := manifest.Differences(recorded, s.found)
	for _, finding := range slices.Concat(differences, s.unreadable) {
		r.failf("%s", finding)
	}
	switch {
	case len(s.unopened) > 0:
		r.Remedy = "make the output's files readable, and remove anything else, or get the output again"
	case len(differences) == 0 && len(s.unreadable) > 0:
		r.Remedy = "the manifest records the file like this: build again, " +
			"and drop whatever in --cmake-args or the source writes it"
	default:
		r.Remedy = s.lost.remedy()
	}
	return nil
}

func (s *subject) isUnopened(file manifest.File) bool {
	for unopened := range s.unopened {
		if file.Path == unopened || strings.HasPrefix(file.Path, unopened+"/") {
			return true
		}
	}
	return false
}

func checkWheels(ctx context.Context, s *subject, r *Result) error {
	if len(s.wheels) == 0 {
		return r.skip("no wheel was built")
	}
	for _, name := range slices.Sorted(maps.Keys(s.wheels)) {
		if w := s.wheels[name]; w.String() != name {
			r.failf("%s is %s by its own metadata", name, w)
		} else if err := w.Check(ctx); err != nil {
			r.failf("%v", err)
		}
		checkLicences(s, s.wheels[name], r)
	}
	return nil
}

func checkLicences(s *subject, w *wheel.Wheel, r *Result) {
	err := w.CheckLicences()
	switch {
	case err == nil || s.Request.Wheels.Revision == 0:
	case s.PromisesLicences() || r.Status == Failed:
		r.failf("%v", err)
	default:
		r.Status, r.Findings = Warning, append(r.Findings, err.Error())
	}
}

// What any cache directory has below it.
var cacheShape = regexp.MustCompile(`^/(work/\d+/(src|build|parts)/|toolchains/[\w.-]+-[0-9a-f]{12}\b)`)

func checkBuildPaths(ctx context.Context, s *subject, r *Result) error {
	for _, file := range s.found {
		// Bundled libraries name the directories of their own makers.
		if file.Link != "" || !s.compiledHere(file.Path) {
			continue
		}
		if err := s.searchFile(ctx, filepath.Join(s.dir, file.Path), file.Path, r); err != nil {
			return err
		}
	}
	for _, archive := range slices.Sorted(maps.Keys(s.unpacked)) {
		dir := s.unpacked[archive]
		names, err := files.List(os.DirFS(dir))
		if err != nil {
			return err
		}
		for _, name := range names {
			if err := s.searchFile(ctx, filepath.Join(dir, name), path.Join(archive, name), r); err != nil {
				return err
			}
		}
	}
	// A project's own packaging writes these, and no path that is searched is among them.
	if r.Status == Failed && s.Request.Wheels != nil {
		r.Status = Warning
	}
	return nil
}

// searchFile reports a build path in a file, under the name that the file has in the output.
func (s *subject) searchFile(ctx context.Context, file, name string, r *Result) error {
	in, err := os.Open(file)
	if err != nil {
		return err
	}
	defer in.Close()
	found, err := findBuildPath(ctxio.Reader(ctx, in), s.BuildDirs)
	if found == "" && err == nil {
		found, err = findBuildPathInBitcode(ctxio.ReaderAt(ctx, in), s.BuildDirs)
	}
	if found != "" {
		r.failf("%s holds the build path %s", name, found)
	}
	return err
}

// findBuildPath reads in pieces that overlap by more than a path's greatest length.
func findBuildPath(r io.Reader, dirs []string) (string, error) {
	const piece, overlap = 64 << 10, 4 << 10
	in := bufio.NewReaderSize(r, piece)
	for from := 0; ; from = overlap / 2 {
		data, err := in.Peek(piece)
		if found := buildPathIn(data, min(from, len(data)), dirs); found != "" {
			return found, nil
		}
		if err == nil {
			_, err = in.Discard(piece - overlap)
		}
		if errors.Is(err, io.EOF) {
			return "", nil
		} else if err != nil {
			return "", err
		}
	}
}

func findBuildPathInBitcode(file io.ReaderAt, dirs []string) (found string, err error) {
	err = binary.BitcodeStrings(file, func(text []byte) {
		if found == "" {
			found = buildPathIn(text, 0, dirs)
		}
	})
	return found, err
}

var (
	pathBefore     = regexp.MustCompile(`[\w./+@~-]*$`)
	compilerOption = regexp.MustCompile(`^-[A-Z]`)
)

// buildPathIn passes over a shape that starts before from, where the piece may have cut off the start of its path.
func buildPathIn(data []byte, from int, dirs []string) string {
	for _, dir := range dirs {
		if bytes.Contains(data, []byte(dir)) {
			return dir
		}
	}
	for _, mark := range []string{"/work/", "/toolchains/"} {
		for at := from; ; at++ {
			i := bytes.Index(data[at:], []byte(mark))
			if i < 0 {
				break
			}
			at += i
			// The compilers' own paths are relative, and the same everywhere.
			if shape := cacheShape.Find(data[at:]); shape != nil {
				if start := compilerOption.ReplaceAll(pathBefore.Find(data[max(0, at-256):at]), nil); bytes.HasPrefix(start, []byte("/")) {
					return string(start) + string(shape)
				}
			}
		}
	}
	return ""
}
