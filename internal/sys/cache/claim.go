package cache

import (
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// usersLock returns the lock file that every user of the cache holds as a shared lock, and Prune holds exclusively.
func (d Dir) usersLock() string { return filepath.Join(d.WorkRoot(), "users.lock") }

// Use prevents Prune from running until the returned function is called.
func (d Dir) Use() (func() error, error) {
	if err := d.adopt(); err != nil {
		return nil, explainUnusable(err)
	}
	lock := flock.New(d.usersLock(), flock.SetFlag(os.O_CREATE|os.O_RDWR))
	return lock.Unlock, lock.RLock()
}

// Claim locks the first work directory that no other build holds, and removes any files that a killed build left
// there. The returned function removes the work directory and releases the lock.
func (d Dir) Claim() (string, func() error, error) {
	stopUsing, err := d.Use()
	if err != nil {
		return "", nil, err
	}
	work, lock, err := d.lockFreeWorkDir()
	if err != nil {
		_ = stopUsing()
		return "", nil, err
	}
	release := func() error {
		err := os.RemoveAll(work)
		_ = lock.Unlock()
		_ = stopUsing()
		return err
	}
	if err := makeEmptyDir(work); err != nil {
		_ = release()
		return "", nil, err
	}
	return work, release, nil
}

func (d Dir) lockFreeWorkDir() (string, *flock.Flock, error) {
	for n := 0; ; n++ {
		lock := flock.New(d.Work(n) + ".lock")
		locked, err := lock.TryLock()
		if err != nil {
			return "", nil, err
		}
		if locked {
			return d.Work(n), lock, nil
		}
	}
}

func makeEmptyDir(dir string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.Mkdir(dir, 0o755)
}
