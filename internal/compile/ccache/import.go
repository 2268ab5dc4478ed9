package ccache

import (
	"archive/tar"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"dagger/kiln/internal/sys/ctxio"
	"dagger/kiln/internal/sys/files"
)

// ErrDamaged is Import's error for a truncated or corrupt export. The entries before the damage are still imported.
var ErrDamaged = errors.New("the export is damaged")

// Import adds an export's entries to the store, and returns every entry that it read. An entry is not replaced if the
// store's copy is at least as recent.
func (s Store) Import(ctx context.Context, dir string) ([]Entry, error) {
	in, err := os.Open(filepath.Join(dir, Archive))
	if err != nil {
		return nil, err
	}
	defer in.Close()
	if err := checkArchive(ctx, in); err != nil {
		return nil, err
	}
	reader := tar.NewReader(bufio.NewReader(ctxio.Reader(ctx, in)))
	if err := checkFormat(reader); err != nil {
		return nil, err
	}
	scratch, done, err := files.Scratch(s.path("import"))
	if err != nil {
		return nil, err
	}
	defer done()
	if err := s.markChanged(); err != nil {
		return nil, err
	}
	return s.addEntries(ctx, reader, filepath.Join(scratch, "entry"))
}

// checkArchive rejects an archive that has a newer format or exceeds a limit, and then rewinds the file. It accepts
// damage after the format member, because the entries before the damage are still usable.
func checkArchive(ctx context.Context, in *os.File) error {
	reader := tar.NewReader(in)
	if err := checkFormat(reader); err != nil {
		return err
	}
	err := checkLimits(ctx, reader)
	if err != nil && !errors.Is(err, ErrDamaged) {
		return err
	}
	_, err = in.Seek(0, io.SeekStart)
	return err
}

// checkFormat reads the archive's first member.
func checkFormat(reader *tar.Reader) error {
	const maxDigits = 16
	header, err := reader.Next()
	if err != nil || header.Name != formatMember || header.Size > maxDigits {
		return ErrDamaged
	}
	var format int
	if _, err := fmt.Fscan(reader, &format); err != nil {
		return ErrDamaged
	}
	if format > Format {
		return fmt.Errorf("the export has format %d, and this kiln reads up to %d: "+
			"use a newer kiln, or build without the export", format, Format)
	}
	return nil
}

// addEntries adds the remaining members of the archive. After an error, it still returns the entries read so far.
//
// This is a merge into a store that builds are using, which archive's extractor cannot do. It needs none of the
// extractor's checks either: it accepts only regular files with an entryName, which cannot lead outside the store.
func (s Store) addEntries(ctx context.Context, reader *tar.Reader, tempFile string) ([]Entry, error) {
	var entries []Entry
	for ctx.Err() == nil {
		header, err := reader.Next()
		switch {
		case errors.Is(err, io.EOF):
			return entries, nil
		case ctx.Err() != nil:
			return entries, ctx.Err()
		case err != nil || header.Typeflag != tar.TypeReg || !entryName.MatchString(header.Name):
			return entries, ErrDamaged
		}
		// The name can be a substring of a 1 MB extended header. Without the clone, the whole header stays in memory.
		entry := Entry{Name: strings.Clone(header.Name), Size: header.Size, Used: header.ModTime}
		err = s.addEntry(entry, reader, tempFile)
		if errors.Is(err, io.ErrUnexpectedEOF) {
			return entries, ErrDamaged
		}
		if err != nil {
			return entries, err
		}
		entries = append(entries, entry)
	}
	return entries, ctx.Err()
}

// addEntry writes to tempFile and then renames that file, so that a running build never sees a partial entry.
func (s Store) addEntry(entry Entry, content io.Reader, tempFile string) error {
	path := s.path(entry.Name)
	existing, err := os.Stat(path)
	if err == nil && !existing.ModTime().Before(entry.Used) {
		return nil
	}
	if err := files.Create(tempFile, content, 0o644); err != nil {
		return err
	}
	if err := os.Chtimes(tempFile, entry.Used, entry.Used); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.Rename(tempFile, path)
}
