package ccache

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"dagger/kiln/internal/sys/archive"
	"dagger/kiln/internal/sys/ctxio"
	"dagger/kiln/internal/sys/files"
)

// Export writes the entries that are within the limits to dir, and returns those entries. Other files in dir are not
// changed.
func (s Store) Export(ctx context.Context, dir string, limits Limits) ([]Entry, error) {
	entries, err := s.Entries()
	if err != nil {
		return nil, err
	}
	entries, _ = limits.split(exportable(entries))
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	scratch, done, err := files.Scratch(filepath.Join(dir, Archive))
	if err != nil {
		return nil, err
	}
	defer done()
	if err := s.writeArchive(ctx, filepath.Join(scratch, Archive), entries); err != nil {
		return nil, err
	}
	if err := writeID(filepath.Join(scratch, IDFile), entries); err != nil {
		return nil, err
	}
	for _, name := range []string{Archive, IDFile} {
		if err := os.Rename(filepath.Join(scratch, name), filepath.Join(dir, name)); err != nil {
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
	pathErr, ok := errors.AsType[*fs.PathError](err)
	if ok && entryName.MatchString(pathErr.Path) {
		pathErr.Path = s.path(pathErr.Path)
	}
	return err
}

func writeID(path string, entries []Entry) error {
	hash := sha256.New()
	for _, entry := range entries {
		fmt.Fprintln(hash, entry.Name)
	}
	return files.Write(path, fmt.Appendf(nil, "%.8x\n", hash.Sum(nil)))
}
