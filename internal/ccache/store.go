package ccache

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"dagger/kiln/internal/files"
	"dagger/kiln/internal/proc"
)

// Store is ccache's own directory. Builds may use it during any of these operations.
type Store string

// Entry is one of its files: an object, or the list of the headers that led to some.
type Entry struct {
	Name string
	Size int64
	// Used is when it was written or last hit.
	Used time.Time
}

// entryName leaves out ccache's counters, locks, settings and unfinished files.
var entryName = regexp.MustCompile(`^([0-9a-f]/){2,4}[0-9a-zA-Z]{20,64}$`)

// Entries lists them, the most recently used first.
func (s Store) Entries() ([]Entry, error) {
	var entries []Entry
	err := fs.WalkDir(os.DirFS(string(s)), ".", func(name string, file fs.DirEntry, err error) error {
		if err != nil || !file.Type().IsRegular() || !entryName.MatchString(name) {
			return unlessGone(err)
		}
		info, err := file.Info()
		if err == nil {
			entries = append(entries, Entry{name, info.Size(), info.ModTime()})
		}
		return unlessGone(err)
	})
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Or(b.Used.Compare(a.Used), cmp.Compare(a.Name, b.Name)) })
	return entries, err
}

// unlessGone drops the error for a file that a build has evicted meanwhile.
func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Limits choose the most recently used entries. A zero sets no limit.
type Limits struct {
	Size int64
	Age  time.Duration
}

func (l Limits) split(entries []Entry) (within, beyond []Entry) {
	var total int64
	for i, entry := range entries {
		if total += entry.Size; l.Size > 0 && total > l.Size || l.Age > 0 && time.Since(entry.Used) > l.Age {
			return entries[:i], entries[i:]
		}
	}
	return entries, nil
}

// Trim removes the entries beyond the limits.
func (s Store) Trim(limits Limits) error {
	entries, err := s.Entries()
	_, beyond := limits.split(entries)
	if err != nil || len(beyond) == 0 {
		return err
	}
	for _, entry := range beyond {
		if err := unlessGone(os.Remove(s.path(entry.Name))); err != nil {
			return err
		}
	}
	return s.markChanged()
}

func (s Store) path(name string) string { return filepath.Join(string(s), name) }

// changedMark says that ccache's count of the store's size, by which it keeps to its limit, is out of date.
const changedMark = "kiln-changed"

func (s Store) markChanged() error { return files.Write(s.path(changedMark), nil) }

// Recount has ccache count the store again if kiln has changed it. That waits for a build, as only a toolchain has ccache.
func (s Store) Recount(ctx context.Context, ccache string, env []string) error {
	if err := os.Remove(s.path(changedMark)); err != nil {
		return unlessGone(err)
	}
	_, err := proc.Command{Args: []string{ccache, "--cleanup"}, Env: env}.Output(ctx)
	return err
}
