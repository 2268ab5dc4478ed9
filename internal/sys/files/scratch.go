package files

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// Scratch creates a temporary directory next to path, so that the caller can prepare content there and then rename
// the content to path. The done function removes the directory. Scratch first removes the scratch directories that
// killed processes left for the same path.
func Scratch(path string) (dir string, done func(), err error) {
	parent := filepath.Dir(path)
	target := filepath.Base(path)
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return "", nil, err
	}
	removeAbandonedScratch(parent, target)
	dir, err = os.MkdirTemp(parent, scratchPrefix(target))
	if err != nil {
		return "", nil, err
	}
	lock := flock.New(filepath.Join(dir, "lock"), flock.SetFlag(os.O_CREATE|os.O_RDWR))
	done = func() {
		_ = lock.Unlock()
		_ = os.RemoveAll(dir)
	}
	if err := lock.Lock(); err != nil {
		return dir, done, nil //nolint:nilerr // without file locks the directory works, but never counts as abandoned
	}
	// The lock file gets its final name only once it is locked. Otherwise another process could find the file
	// unlocked, and remove this directory as abandoned.
	return dir, done, os.Rename(lock.Path(), filepath.Join(dir, CacheTag))
}

// IsScratch reports whether name is the name of a directory that Scratch creates for a file called target.
func IsScratch(name, target string) bool { return strings.HasPrefix(name, scratchPrefix(target)) }

// scratchPrefix truncates target, so that the scratch directory's name stays within the file system's length limit.
func scratchPrefix(target string) string { return fmt.Sprintf(".%.50s.kiln-", target) }

// removeAbandonedScratch removes the scratch directories for target that have a lock file which no process holds.
func removeAbandonedScratch(parent, target string) {
	entries, _ := os.ReadDir(parent) // a directory can be writable and not readable
	for _, entry := range entries {
		if !IsScratch(entry.Name(), target) {
			continue
		}
		dir := filepath.Join(parent, entry.Name())
		lock := flock.New(filepath.Join(dir, CacheTag), flock.SetFlag(os.O_RDWR))
		abandoned, _ := lock.TryLock()
		if abandoned {
			_ = os.RemoveAll(dir)
			_ = lock.Unlock()
		}
	}
}
