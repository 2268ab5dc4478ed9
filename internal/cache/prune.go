package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/gofrs/flock"

	"dagger/kiln/internal/files"
)

// ErrInUse is Prune's error while a build is running.
var ErrInUse = errors.New("a build is using the cache: prune it when that has ended")

// Prune removes downloads, what killed builds left, and the toolchains other than keep. With all, it empties the cache.
// It removes only entries of the kinds that kiln writes, and only from a directory that kiln has used.
// It writes nothing first, so it works on a full disk.
func (d Dir) Prune(keep []string, all bool) error {
	if err := d.checkOurs(); err != nil {
		return unusable(err)
	}
	if !d.isOurs() {
		if _, size := d.Usage(); size == 0 {
			return nil
		}
		return fmt.Errorf("no build of kiln's has used %s, so nothing was removed: check %s", d, Variable)
	}
	// A build by an older kiln holds only its work directory's lock.
	locks, _ := filepath.Glob(filepath.Join(d.WorkRoot(), "[0-9]*.lock"))
	for _, path := range append(locks, d.usersLock(), d.Installing()+".lock") {
		lock := flock.New(path, flock.SetFlag(os.O_RDWR))
		held, err := lock.TryLock()
		if err == nil && !held {
			return ErrInUse
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		defer lock.Close()
	}
	ours := map[string]func(path string) bool{
		d.WorkRoot(): named(`\d+`), d.Toolchains(): named(`[\w.+!-]+-[0-9a-f]{12}`), d.Packages(): isDownload,
	}
	if all {
		keep = nil
		ours[d.Ccache()] = named(`[0-9a-f]|lock|tmp|zig|kiln-changed|\.import\.kiln-\d+`)
		ours[d.Git()] = named(`[0-9a-f]{16}\.git(\.refs|\.lock)?`)
		ours[d.Receipts()] = named(`[0-9a-f]{64}`)
		ours[d.PythonPackages()] = isDownload
	}
	var errs []error
	for dir, isOurs := range ours {
		errs = append(errs, removeFrom(dir, func(path string) bool { return isOurs(path) && !slices.Contains(keep, path) }))
	}
	return errors.Join(errs...)
}

// removeFrom leaves the directory itself, as it may be a mount point or a link to another disk.
func removeFrom(dir string, chosen func(path string) bool) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	errs := []error{err}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if chosen(path) {
			errs = append(errs, os.RemoveAll(path))
		}
	}
	return errors.Join(errs...)
}

func named(pattern string) func(path string) bool {
	whole := regexp.MustCompile(`^(` + pattern + `)$`)
	return func(path string) bool { return whole.MatchString(filepath.Base(path)) }
}

// micromamba keeps packages side by side, or in later releases under their URL's scheme.
var hasDownloadName = named(`.+\.(conda|tar\.bz2)|cache|pkgs|pip|https?|file|urls(\.txt)?`)

func isDownload(path string) bool {
	return hasDownloadName(path) || files.Exists(os.DirFS(path), "info/repodata_record.json")
}
