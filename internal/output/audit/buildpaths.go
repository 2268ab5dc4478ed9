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

	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/sys/ctxio"
	"dagger/kiln/internal/sys/files"
)

// cacheShape matches what any kiln's cache directory has below it.
var cacheShape = regexp.MustCompile(`^/(work/\d+/(src|build|parts)/|toolchains/[\w.-]+-[0-9a-f]{12}\b)`)

// pathlessWheelsRevision is the first revision of wheels that promises to have no build path.
const pathlessWheelsRevision = 2

func checkBuildPaths(ctx context.Context, s *subject, r *Result) error {
	for _, file := range s.found {
		// Bundled libraries name the directories of their own makers.
		if file.Link != "" || !s.isCompiledHere(file.Path) {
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
	checkTimestamps(s.loose, r)
	if r.Status == Failed && s.promises.Packed && s.revision() < pathlessWheelsRevision {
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
		}
		if err != nil {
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

// buildPathIn skips a shape that starts before from, because the piece may have cut off the start of that path.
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
			shape := cacheShape.Find(data[at:])
			if shape == nil {
				continue
			}
			start := compilerOption.ReplaceAll(pathBefore.Find(data[max(0, at-256):at]), nil)
			// The compilers' own paths are relative, and so the same everywhere.
			if bytes.HasPrefix(start, []byte("/")) {
				return string(start) + string(shape)
			}
		}
	}
	return ""
}
