package ccache

import (
	"archive/tar"
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"dagger/kiln/internal/archive"
	"dagger/kiln/internal/ctxio"
	"dagger/kiln/internal/files"
)

// Format is the version of an export's layout.
const Format = 1

// An export is a directory with two files. One archive keeps the entries' times through any copy or upload,
// and is replaced in one step.
const (
	// Archive starts with formatMember, and then has the entries under their own names.
	Archive      = "kiln-ccache.tar"
	formatMember = "format"
	// IDFile holds a hash of the entries' names, so that CI need not upload the same ones again.
	IDFile = "kiln-ccache.id"
)

// Export writes the entries within the limits to directory, and returns them. It leaves the directory's other files alone.
func (s Store) Export(ctx context.Context, dir string, limits Limits) ([]Entry, error) {
	entries, err := s.Entries()
	if err != nil {
		return nil, err
	}
	entries, _ = limits.split(exportable(entries))
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	temp, done, err := files.Scratch(filepath.Join(dir, Archive))
	if err != nil {
		return nil, err
	}
	defer done()
	if err := s.writeArchive(ctx, filepath.Join(temp, Archive), entries); err != nil {
		return nil, err
	}
	id := sha256.New()
	for _, entry := range entries {
		fmt.Fprintln(id, entry.Name)
	}
	if err := files.Write(filepath.Join(temp, IDFile), fmt.Appendf(nil, "%.8x\n", id.Sum(nil))); err != nil {
		return nil, err
	}
	for _, name := range []string{Archive, IDFile} {
		if err := os.Rename(filepath.Join(temp, name), filepath.Join(dir, name)); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// writeArchive records each entry's time of last use, so that the importing store can trim the oldest entries first.
func (s Store) writeArchive(ctx context.Context, path string, entries []Entry) error {
	members := []archive.Entry{{Name: formatMember, Content: []byte(strconv.Itoa(Format))}}
	for _, entry := range entries {
		// The entry is optional because a running build may evict it at any time.
		members = append(members, archive.Entry{Name: entry.Name, Mode: 0o644, ModTime: entry.Used, Optional: true})
	}
	err := archive.WriteTarEntries(path, ctxio.DirFS(ctx, string(s)), members)
	// An fs.FS reports paths relative to its root, and the user needs the full path to fix a permission.
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && entryName.MatchString(pathErr.Path) {
		pathErr.Path = s.path(pathErr.Path)
	}
	return err
}

// ErrDamaged is Import's error for an export that was cut off or spoiled. The entries before the damage are in the store.
var ErrDamaged = errors.New("the export is damaged")

// Import adds an export's entries, but for those of which the store has a newer one, and returns all that it read.
func (s Store) Import(ctx context.Context, dir string) (entries []Entry, err error) {
	in, err := os.Open(filepath.Join(dir, Archive))
	if err != nil {
		return nil, err
	}
	defer in.Close()
	if err := checkArchive(ctx, in); err != nil {
		return nil, err
	}
	r := tar.NewReader(bufio.NewReader(ctxio.Reader(ctx, in)))
	if err := checkFormat(r); err != nil {
		return nil, err
	}
	temp, done, err := files.Scratch(s.path("import"))
	if err != nil {
		return nil, err
	}
	defer done()
	for err = s.markChanged(); err == nil; err = ctx.Err() {
		header, err := r.Next()
		switch {
		case errors.Is(err, io.EOF):
			return entries, nil
		case ctx.Err() != nil:
			return entries, ctx.Err()
		case err != nil || header.Typeflag != tar.TypeReg || !entryName.MatchString(header.Name):
			return entries, ErrDamaged
		}
		// The name can be a part of a megabyte of extended header, which it would keep in memory.
		entry := Entry{strings.Clone(header.Name), header.Size, header.ModTime}
		if err := s.add(entry, r, filepath.Join(temp, "entry")); errors.Is(err, io.ErrUnexpectedEOF) {
			return entries, ErrDamaged
		} else if err != nil {
			return entries, err
		}
		entries = append(entries, entry)
	}
	return entries, err
}

// checkArchive refuses a later format, or an archive past a limit, and rewinds the file. Damage is no refusal,
// since the entries before it are good.
func checkArchive(ctx context.Context, in *os.File) error {
	r := tar.NewReader(in)
	if err := checkFormat(r); err != nil {
		return err
	}
	err := checkLimits(ctx, r)
	if err != nil && !errors.Is(err, ErrDamaged) {
		return err
	}
	_, err = in.Seek(0, io.SeekStart)
	return err
}

func checkFormat(r *tar.Reader) error {
	const mostDigits = 16
	var format int
	if header, err := r.Next(); err != nil || header.Name != formatMember || header.Size > mostDigits {
		return ErrDamaged
	} else if _, err := fmt.Fscan(r, &format); err != nil {
		return ErrDamaged
	} else if format > Format {
		return fmt.Errorf("the export has format %d, and this kiln reads up to %d: use a newer kiln, or build without it", format, Format)
	}
	return nil
}

func (s Store) add(entry Entry, content io.Reader, temp string) error {
	path := s.path(entry.Name)
	if own, err := os.Stat(path); err == nil && !own.ModTime().Before(entry.Used) {
		return nil
	}
	if err := files.Create(temp, content, 0o644); err != nil {
		return err
	}
	return cmp.Or(os.Chtimes(temp, entry.Used, entry.Used), os.MkdirAll(filepath.Dir(path), 0o755), os.Rename(temp, path))
}
