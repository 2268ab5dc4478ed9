// Package cache lays out kiln's cache directory. Dagger mounts its volumes at the same places.
//
// Toolchains and work directories all lie below its Base, so the relative path from a build directory to any source or
// header is the same on every machine. That is what lets ccache hit across directories.
package cache

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"dagger/kiln/internal/files"
	"dagger/kiln/internal/proc"
)

// Variable names the cache directory in the environment.
const Variable = "KILN_CACHE_DIR"

// Dir is the absolute path of a cache directory.
type Dir string

// Locate returns $KILN_CACHE_DIR, or kiln's directory in the user's cache. It creates nothing there.
func Locate() (Dir, error) {
	path := os.Getenv(Variable)
	if path == "" {
		home, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("no cache directory: %w; set %s", err, Variable)
		}
		path = filepath.Join(home, "kiln")
	}
	path, err := files.Resolve(path)
	if err != nil {
		return "", err
	}
	// ccache would expand a variable in the path of its own directory.
	if strings.Contains(path, "$") {
		return "", fmt.Errorf("the cache directory %q has a $ in its path, which ccache cannot use: set %s to another directory",
			path, Variable)
	}
	return Dir(path), Dir(path).checkBase()
}

// Toolchains holds the installed toolchains.
func (d Dir) Toolchains() string { return filepath.Join(d.Base(), "toolchains") }

// Packages holds micromamba's downloads.
func (d Dir) Packages() string { return filepath.Join(d.Base(), "packages") }

// Installing is what to hold, with Locked, while micromamba runs. All toolchains share it, as they do the downloads.
func (d Dir) Installing() string { return filepath.Join(d.Packages(), "install") }

// PythonPackages is where Dagger shows the volume that SGLang's stages have as their Packages.
func (d Dir) PythonPackages() string { return filepath.Join(string(d), "python-packages") }

// Git holds one bare repository for each remote.
func (d Dir) Git() string { return filepath.Join(string(d), "git") }

// Ccache holds compiled objects.
func (d Dir) Ccache() string { return filepath.Join(string(d), "ccache") }

// Receipts holds a note of each tree that was built, by which a repeated command knows that it has nothing to do.
func (d Dir) Receipts() string { return filepath.Join(string(d), "receipts") }

// WorkRoot holds the work directories.
func (d Dir) WorkRoot() string { return filepath.Join(d.Base(), "work") }

// Work is the nth work directory.
func (d Dir) Work(n int) string { return filepath.Join(d.WorkRoot(), strconv.Itoa(n)) }

// usersLock is shared by all who use the cache, and held alone by Prune.
func (d Dir) usersLock() string { return filepath.Join(d.WorkRoot(), "users.lock") }

// Use keeps Prune away until the returned function is called.
func (d Dir) Use() (func() error, error) {
	if err := d.adopt(); err != nil {
		return nil, unusable(err)
	}
	lock := flock.New(d.usersLock(), flock.SetFlag(os.O_CREATE|os.O_RDWR))
	return lock.Unlock, lock.RLock()
}

func unusable(err error) error {
	return fmt.Errorf("the cache directory cannot be used: %w; set %s to a directory of kiln's own", err, Variable)
}

// Claim takes the first work directory that no other build holds, and empties it. What a killed build left there
// goes with that. The returned function removes the directory and gives it back.
func (d Dir) Claim() (string, func() error, error) {
	leave, err := d.Use()
	if err != nil {
		return "", nil, err
	}
	for n := 0; ; n++ {
		work := d.Work(n)
		lock := flock.New(work + ".lock")
		held, err := lock.TryLock()
		if err != nil {
			return "", nil, errors.Join(err, leave())
		}
		if !held {
			continue
		}
		release := func() error { return errors.Join(os.RemoveAll(work), lock.Unlock(), leave()) }
		if err := errors.Join(os.RemoveAll(work), os.Mkdir(work, 0o755)); err != nil {
			return "", nil, errors.Join(err, release())
		}
		return work, release, nil
	}
}

// Locked runs do while no other kiln process works on path.
func Locked(ctx context.Context, path string, log *proc.Log, do func() error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	lock := flock.New(path + ".lock")
	held, err := lock.TryLock()
	if err == nil && !held {
		log.Printf("waiting for another build that is using %s", path)
		_, err = lock.TryLockContext(ctx, 100*time.Millisecond)
	}
	if err != nil {
		return err
	}
	return errors.Join(do(), lock.Unlock())
}
