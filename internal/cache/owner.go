package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"dagger/kiln/internal/files"
)

// Marker names the file which says that a directory is kiln's cache. Other tools write files.CacheTag too.
const Marker = "kiln-cache"

// adopt marks the directory as kiln's. It also tags it as a cache, which keeps out backup tools, and kiln itself when the
// directory lies inside a --source.
func (d Dir) adopt() error {
	if err := d.checkOurs(); err != nil {
		return err
	}
	if !d.has(Marker) {
		if err := files.Write(filepath.Join(string(d), Marker), nil); err != nil {
			return err
		}
	}
	if !d.has(files.CacheTag) {
		if err := files.TagAsCache(string(d)); err != nil {
			return err
		}
	}
	return os.MkdirAll(d.WorkRoot(), 0o755)
}

func (d Dir) has(name string) bool { return files.Exists(os.DirFS(string(d)), name) }

// isOurs reports whether kiln has used the directory. The first release wrote no Marker, and `kiln toolchain` writes none.
func (d Dir) isOurs() bool {
	installed, _ := fs.Glob(os.DirFS(d.Toolchains()), "*/kiln-installed") // the pattern is valid
	return d.has(Marker) || d.has("work/users.lock") || len(installed) > 0
}

// beforeFirstBuild lists what a new cache may hold already: restored by CI, or mounted by Dagger.
var beforeFirstBuild = []string{
	"ccache", "git", "packages", "python-packages", "receipts", "toolchains",
	files.CacheTag, "lost+found", ".DS_Store", ".gitignore", ".gitkeep",
}

// checkOurs refuses a directory with someone's own files in it, which must not be tagged, nor its work/ emptied.
func (d Dir) checkOurs() error {
	entries, err := os.ReadDir(string(d))
	// The marker is looked for last, since another build may be writing it.
	if errors.Is(err, fs.ErrNotExist) || d.isOurs() {
		return nil
	}
	for _, entry := range entries {
		if !slices.Contains(beforeFirstBuild, entry.Name()) {
			return fmt.Errorf("kiln did not write %s", filepath.Join(string(d), entry.Name()))
		}
	}
	return err
}
