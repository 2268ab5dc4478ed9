package files

import (
	"context"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// LockDir waits until no other kiln process edits a file in one of the user's directories. It creates no file. On a
// file system that cannot lock a directory, it locks nothing.
func LockDir(ctx context.Context, dir string) (unlock func(), err error) {
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	_, _ = lock.TryLockContext(ctx, 20*time.Millisecond)
	return func() { _ = lock.Close() }, ctx.Err()
}
