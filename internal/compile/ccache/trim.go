package ccache

import (
	"os"
	"time"
)

// Limits selects the most recently used entries, up to a total size and a maximum age. Zero means no limit.
type Limits struct {
	Size int64
	Age  time.Duration
	// Since is the earliest time of use.
	Since time.Time
}

// split expects the entries to be sorted with the most recently used first.
func (l Limits) split(entries []Entry) (within, beyond []Entry) {
	var total int64
	for i, entry := range entries {
		total += entry.Size
		tooLarge := l.Size > 0 && total > l.Size
		tooOld := l.Age > 0 && time.Since(entry.Used) > l.Age || entry.Used.Before(l.Since)
		if tooLarge || tooOld {
			return entries[:i], entries[i:]
		}
	}
	return entries, nil
}

// Trim removes the entries that are beyond the limits.
func (s Store) Trim(limits Limits) error {
	entries, err := s.Entries()
	if err != nil {
		return err
	}
	_, beyond := limits.split(entries)
	if len(beyond) == 0 {
		return nil
	}
	for _, entry := range beyond {
		if err := ignoreNotExist(os.Remove(s.path(entry.Name))); err != nil {
			return err
		}
	}
	return s.markChanged()
}
