package files

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// CacheTag names the file that marks a directory as no one's work. Backup tools pass such a directory by, and so does a copy of a source.
const CacheTag = "CACHEDIR.TAG"

// TagAsCache writes the CacheTag into a directory.
func TagAsCache(dir string) error {
	return Write(filepath.Join(dir, CacheTag), []byte("Signature: 8a477f597d28d172789f06886806bc55\n"))
}

// scratchPrefix is short enough for a file name, however long the target's is.
func scratchPrefix(target string) string { return fmt.Sprintf(".%.50s.kiln-", target) }

// IsScratch reports whether name is that of a directory which Scratch makes for a file called target.
func IsScratch(name, target string) bool { return strings.HasPrefix(name, scratchPrefix(target)) }

// Scratch makes a directory beside path, in which to prepare what a rename then puts there. done removes it.
// It first removes those that killed processes left for the same path.
func Scratch(path string) (dir string, done func(), err error) {
	parent, prefix := filepath.Dir(path), scratchPrefix(filepath.Base(path))
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return "", nil, err
	}
	entries, _ := os.ReadDir(parent) // a directory can be writable and not readable
	for _, entry := range entries {
		if left := filepath.Join(parent, entry.Name()); strings.HasPrefix(entry.Name(), prefix) {
			// Only a directory that its owner has locked gets the file, so one that is just being made is safe.
			lock := flock.New(filepath.Join(left, CacheTag), flock.SetFlag(os.O_RDWR))
			if free, _ := lock.TryLock(); free {
				_, _ = os.RemoveAll(left), lock.Unlock()
			}
		}
	}
	if dir, err = os.MkdirTemp(parent, prefix); err != nil {
		return "", nil, err
	}
	lock := flock.New(filepath.Join(dir, "lock"), flock.SetFlag(os.O_CREATE|os.O_RDWR))
	// On a file system with no locks, the directory is never taken for a killed process's.
	if lock.Lock() == nil {
		err = os.Rename(lock.Path(), filepath.Join(dir, CacheTag))
	}
	return dir, func() { _, _ = lock.Unlock(), os.RemoveAll(dir) }, err
}
