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

	"dagger/kiln/internal/sys/files"
)

// ErrInUse is Prune's error while a build is running.
var ErrInUse = errors.New("a build is using the cache: prune the cache when the build has ended")

// Prune removes downloads, kept work directories, the files that killed builds left,
// and every toolchain that is not in keep. If all is set,
// Prune empties the cache.
//
// Prune removes only entries of the kinds that kiln writes, and only from a directory that kiln has used. Prune writes
// nothing, so it works on a full disk.
func (d Dir) Prune(keep []string, all bool) (sizeBefore int64, err error) {
	if err := d.checkNoForeignFiles(); err != nil {
		return 0, explainUnusable(err)
	}
	if !d.usedByKiln() {
		_, size := d.Usage()
		if size == 0 {
			return 0, nil
		}
		return 0, fmt.Errorf("no kiln build has used %s, so nothing was removed: check %s", d, Variable)
	}
	for _, path := range []string{d.usersLock(), d.Installing() + ".lock"} {
		lock := flock.New(path, flock.SetFlag(os.O_RDWR))
		locked, err := lock.TryLock()
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return 0, err
		case !locked:
			return 0, ErrInUse
		}
		defer lock.Close()
	}
	// Measuring takes long, so it comes after the refusals.
	_, sizeBefore = d.Usage()
	if all {
		keep = nil
	}
	var errs []error
	for _, rule := range d.pruneRules(all) {
		errs = append(errs, rule.apply(keep))
	}
	return sizeBefore, errors.Join(errs...)
}

// pruneRule selects the entries that Prune removes from one directory.
type pruneRule struct {
	dir       string
	removable func(path string) bool
}

func (d Dir) pruneRules(all bool) []pruneRule {
	rules := []pruneRule{
		{d.WorkRoot(), nameMatches(`\d+|kept-[0-9a-f]{12}`)},
		{d.Toolchains(), nameMatches(`[\w.+!-]+-[0-9a-f]{12}`)},
		{d.Packages(), isDownload},
	}
	if !all {
		return rules
	}
	return append(rules,
		pruneRule{d.Ccache(), nameMatches(`[0-9a-f]|lock|tmp|kiln-changed|\.import\.kiln-\d+`)},
		pruneRule{d.Git(), nameMatches(`[0-9a-f]{16}\.git(\.refs|\.lock)?`)},
		pruneRule{d.Receipts(), nameMatches(`[0-9a-f]{64}`)},
		pruneRule{d.PythonPackages(), isDownload},
	)
}

// apply removes as many entries as it can, and reports every failure. It never removes the directory itself, which may
// be a mount point or a link to another disk.
func (r pruneRule) apply(keep []string) error {
	entries, err := os.ReadDir(r.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	errs := []error{err}
	for _, entry := range entries {
		path := filepath.Join(r.dir, entry.Name())
		if r.removable(path) && !slices.Contains(keep, path) {
			errs = append(errs, os.RemoveAll(path))
		}
	}
	return errors.Join(errs...)
}

// nameMatches returns a function that reports whether the whole last element of a path matches the pattern.
func nameMatches(pattern string) func(path string) bool {
	wholeName := regexp.MustCompile(`^(` + pattern + `)$`)
	return func(path string) bool { return wholeName.MatchString(filepath.Base(path)) }
}

// hasDownloadName covers both of micromamba's layouts. Older releases keep all packages in one directory, and newer
// releases keep them below a directory that is named after the URL's scheme.
var hasDownloadName = nameMatches(`.+\.(conda|tar\.bz2)|cache|pkgs|pip|https?|file|urls(\.txt)?`)

func isDownload(path string) bool {
	return hasDownloadName(path) || files.Exists(os.DirFS(path), "info/repodata_record.json")
}
