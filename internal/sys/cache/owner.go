package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"dagger/kiln/internal/sys/files"
)

// Marker is the name of the file that identifies a directory as kiln's cache. files.CacheTag is not enough, because
// other tools also write that file.
const Marker = "kiln-cache"

// adopt marks the directory as kiln's cache. It also writes files.CacheTag, so that backup tools skip the directory,
// and so that kiln skips the directory if it is inside a --source directory.
func (d Dir) adopt() error {
	if err := d.checkNoForeignFiles(); err != nil {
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

// usedByKiln reports whether kiln has used the directory. Marker is not the only sign, because `kiln toolchain` does
// not write Marker.
func (d Dir) usedByKiln() bool {
	installed, _ := fs.Glob(os.DirFS(d.Toolchains()), "*/kiln-installed") // the pattern is valid
	return d.has(Marker) || len(installed) > 0
}

// allowedInNewCache lists the entries that may exist before the first build, for example because CI restored them or
// Dagger mounted them.
var allowedInNewCache = []string{
	"ccache", "git", "packages", "python-packages", "receipts", "toolchains",
	files.CacheTag, "lost+found", ".DS_Store", ".gitignore", ".gitkeep",
}

// checkNoForeignFiles rejects a directory that contains the user's own files. kiln must not tag such a directory as a
// cache, or empty its work subdirectory.
func (d Dir) checkNoForeignFiles() error {
	entries, err := os.ReadDir(string(d))
	// Look for the marker after listing the directory, because another build may be adopting the directory right now.
	if errors.Is(err, fs.ErrNotExist) || d.usedByKiln() {
		return nil
	}
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !slices.Contains(allowedInNewCache, entry.Name()) {
			return fmt.Errorf("kiln did not write %s", filepath.Join(string(d), entry.Name()))
		}
	}
	return nil
}

func explainUnusable(err error) error {
	return fmt.Errorf("the cache directory cannot be used: %w; set %s to a directory that only kiln uses",
		err, Variable)
}
