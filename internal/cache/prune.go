package cache

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
)

// ErrInUse is Prune's error while a build is running.
var ErrInUse = errors.New("a build is using the cache: prune it when that has ended")

// Prune removes downloads, what killed builds left, and the toolchains other than keep. With all, it empties the cache.
// It writes nothing first, so it works on a full disk.
func (d Dir) Prune(keep []string, all bool) error {
	if _, err := os.Stat(string(d)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := d.checkOurs(); err != nil {
		return unusable(err)
	}
	// A build by an older kiln holds only its work folder's lock.
	locks, _ := filepath.Glob(filepath.Join(d.WorkRoot(), "[0-9]*.lock"))
	locks = append(locks, d.usersLock(), d.Installing()+".lock")
	for _, path := range locks {
		lock := flock.New(path, flock.SetFlag(os.O_RDWR))
		if held, err := lock.TryLock(); err == nil && !held {
			return ErrInUse
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		defer lock.Close()
	}
	folders := []string{d.WorkRoot(), d.Toolchains(), d.Packages()}
	if keep = slices.Concat(locks, keep); all {
		folders, keep = append(folders, d.Ccache(), d.Git(), d.PythonPackages(), d.Receipts()), locks
	}
	var errs []error
	for _, folder := range folders {
		// The folder itself stays, as it may be a mount point or a link to another disk.
		entries, err := os.ReadDir(folder)
		if !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, err)
		}
		for _, entry := range entries {
			if path := filepath.Join(folder, entry.Name()); !slices.Contains(keep, path) {
				errs = append(errs, os.RemoveAll(path))
			}
		}
	}
	return errors.Join(errs...)
}
