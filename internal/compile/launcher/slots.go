package launcher

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// acquire waits until it holds count of the first capacity units of a resource. Each unit is a lock on one byte of a
// file, so the units are shared between processes and containers, and are freed even if their holder is killed.
func acquire(ctx context.Context, path string, count, capacity int64) (release func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o644)
	if err != nil {
		return nil, err
	}
	release = func() { _ = file.Close() }
	if err := collect(ctx, file, count, capacity); err != nil {
		release()
		return nil, fmt.Errorf("locking %s: %w", path, err)
	}
	return release, nil
}

// collect locks the units while it holds the file's first byte, which is the turn to collect. Without turns, two
// processes could each wait for the other's units, and small requests could keep a large request waiting forever.
func collect(ctx context.Context, file *os.File, count, capacity int64) error {
	const turn = 0
	if err := lockByte(file, syscall.F_SETLKW, syscall.F_WRLCK, turn); err != nil {
		return err
	}
	held := map[int64]bool{}
	for ctx.Err() == nil {
		for unit := int64(1); unit <= capacity && int64(len(held)) < count; unit++ {
			err := lockByte(file, syscall.F_SETLK, syscall.F_WRLCK, unit)
			switch {
			case err == nil:
				held[unit] = true
			case !errors.Is(err, syscall.EAGAIN) && !errors.Is(err, syscall.EACCES):
				return err
			}
		}
		if int64(len(held)) == count {
			return lockByte(file, syscall.F_SETLK, syscall.F_UNLCK, turn)
		}
		time.Sleep(10 * time.Millisecond)
	}
	return ctx.Err()
}

func lockByte(file *os.File, command int, kind int16, offset int64) error {
	for {
		err := syscall.FcntlFlock(file.Fd(), command, &syscall.Flock_t{Type: kind, Start: offset, Len: 1})
		if !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}
