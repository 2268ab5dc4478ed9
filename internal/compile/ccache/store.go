package ccache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
)

// Store is ccache's cache directory. Builds may use the directory while any of Store's methods runs.
type Store string

// Entry is one file in a Store: a compiled object, or a ccache manifest, which lists the headers of some objects.
type Entry struct {
	Name string
	Size int64
	// Used is the time when the entry was written or last hit.
	Used time.Time
}

// Describe returns the entries' count and size in words.
func Describe(entries []Entry) string {
	var total int64
	for _, entry := range entries {
		total += entry.Size
	}
	return fmt.Sprintf("%d entries, %s", len(entries), humanize.Bytes(uint64(total)))
}

// entryName matches the path of an entry. It does not match ccache's counters, locks, settings or unfinished files.
var entryName = regexp.MustCompile(`^([0-9a-f]/){2,4}[0-9a-zA-Z]{20,64}$`)

// Entries lists the store's entries, with the most recently used first.
func (s Store) Entries() ([]Entry, error) {
	var entries []Entry
	err := fs.WalkDir(os.DirFS(string(s)), ".", func(name string, file fs.DirEntry, err error) error {
		if err != nil {
			return ignoreNotExist(err)
		}
		if !file.Type().IsRegular() || !entryName.MatchString(name) {
			return nil
		}
		info, err := file.Info()
		if err != nil {
			return ignoreNotExist(err)
		}
		entries = append(entries, Entry{Name: name, Size: info.Size(), Used: info.ModTime()})
		return nil
	})
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(b.Used.Compare(a.Used), cmp.Compare(a.Name, b.Name))
	})
	return entries, err
}

// IsEmpty reports whether the store is known to have no entry.
func (s Store) IsEmpty() bool {
	entries, err := s.Entries()
	return err == nil && len(entries) == 0
}

// ignoreNotExist drops the error for a missing file, because a running build may evict a file at any time.
func ignoreNotExist(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (s Store) path(name string) string { return filepath.Join(string(s), name) }

// changedMarker is a file that exists while ccache's record of the store's size is out of date. ccache uses that
// record to enforce its size limit.
const changedMarker = "kiln-changed"

func (s Store) markChanged() error { return files.Write(s.path(changedMarker), nil) }

// Recount makes ccache measure the store again if kiln has added or removed entries. Import and Trim leave this to the
// next build, because only a toolchain has the ccache program.
func (s Store) Recount(ctx context.Context, ccache string, env []string) error {
	if err := os.Remove(s.path(changedMarker)); err != nil {
		return ignoreNotExist(err)
	}
	_, err := proc.Command{Args: []string{ccache, "--cleanup"}, Env: env}.Output(ctx)
	return err
}
