package audit

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"

	"dagger/kiln/internal/binary"
	"dagger/kiln/internal/manifest"
	"dagger/kiln/internal/wheel"
)

func checkFiles(_ context.Context, s *subject, r *Result) error {
	for _, finding := range slices.Concat(manifest.Differences(s.Files, s.found), s.unreadable) {
		r.failf("%s", finding)
	}
	return nil
}

func checkWheels(_ context.Context, s *subject, r *Result) error {
	if len(s.wheels) == 0 {
		return r.skip("no wheel was built")
	}
	for _, name := range slices.Sorted(maps.Keys(s.wheels)) {
		if w := s.wheels[name]; w.String() != name {
			r.failf("%s is %s by its own metadata", name, w)
		} else if err := w.Check(); err != nil {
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

// What any cache folder has below it.
var cacheShape = regexp.MustCompile(`^/(work/\d+/(src|build|parts)/|toolchains/[\w.-]+-[0-9a-f]{12}\b)`)

func checkBuildPaths(_ context.Context, s *subject, r *Result) error {
	search := func(folder, prefix string) error {
		fsys := os.DirFS(folder)
		return fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
			// Bundled libraries name the folders of their own makers.
			if err != nil || !entry.Type().IsRegular() || prefix == "" && !s.compiledHere(name) || name == manifest.Path {
				return err
			}
			in, err := fsys.Open(name)
			if err != nil {
				return err
			}
			defer in.Close()
			found, err := findBuildPath(in, s.BuildFolders)
			if found == "" && err == nil {
				found, err = findBuildPathInBitcode(in.(*os.File), s.BuildFolders)
			}
			if found != "" {
				r.failf("%s holds the build path %s", path.Join(prefix, name), found)
			}
			return err
		})
	}
	err := search(s.folder, "")
	for _, archive := range slices.Sorted(maps.Keys(s.unpacked)) {
		err = errors.Join(err, search(s.unpacked[archive], archive))
	}
	// A project's own packaging writes these, and no path that is searched is among them.
	if r.Status == Failed && s.Request.Wheels != nil {
		r.Status = Warning
	}
	return err
}

// findBuildPath reads in pieces that overlap by more than a path's greatest length.
func findBuildPath(r io.Reader, folders []string) (string, error) {
	const piece, overlap = 64 << 10, 4 << 10
	in := bufio.NewReaderSize(r, piece)
	for from := 0; ; from = overlap / 2 {
		data, err := in.Peek(piece)
		if found := buildPathIn(data, min(from, len(data)), folders); found != "" {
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

func findBuildPathInBitcode(file io.ReaderAt, folders []string) (found string, err error) {
	err = binary.BitcodeStrings(file, func(text []byte) {
		if found == "" {
			found = buildPathIn(text, 0, folders)
		}
	})
	return found, err
}

var (
	pathBefore     = regexp.MustCompile(`[\w./+@~-]*$`)
	compilerOption = regexp.MustCompile(`^-[A-Z]`)
)

// buildPathIn passes over a shape that starts before from, where the piece may have cut off the start of its path.
func buildPathIn(data []byte, from int, folders []string) string {
	for _, folder := range folders {
		if bytes.Contains(data, []byte(folder)) {
			return folder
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
