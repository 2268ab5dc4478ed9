package cache

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"dagger/kiln/internal/sys/proc"
)

// Locked calls do while it holds an exclusive lock for path. It waits for any other kiln process that holds the lock.
func Locked(ctx context.Context, path string, log *proc.Log, do func() error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	lock := flock.New(path + ".lock")
	locked, err := lock.TryLock()
	if err != nil {
		return err
	}
	if !locked {
		log.Printf("waiting for another build that is using %s", path)
		if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
			return err
		}
	}
	defer lock.Close()
	return do()
}
