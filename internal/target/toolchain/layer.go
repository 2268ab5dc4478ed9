package toolchain

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"dagger/kiln/internal/sys/cache"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
)

// InstallLayer is Install for a container, whose downloads are kept in a volume. Only the archives go there. The
// packages are unpacked on the container's own file system, so that micromamba can link their files and need not copy
// them.
func InstallLayer(ctx context.Context, sets []Packages, dir cache.Dir, volume string, log *proc.Log) error {
	wanted := map[string]bool{}
	for _, set := range sets {
		for _, pkg := range set.Lock.Packages {
			wanted[pkg.File()] = true
		}
	}
	// Containers share the volume, so that none waits for another's install.
	copyLocked := func(dst, src string) error {
		lock := filepath.Join(volume, filepath.Base(dir.Installing()))
		return cache.Locked(ctx, lock, log, func() error { return copyArchives(dst, src, wanted) })
	}
	if err := copyLocked(dir.Packages(), volume); err != nil {
		return err
	}
	err := Install(ctx, sets, dir, log)
	return errors.Join(err, copyLocked(volume, dir.Packages()), os.RemoveAll(dir.Packages()))
}

// copyArchives leaves out each archive that dst has in the same size and is not older. micromamba checks the hashes.
func copyArchives(dst, src string, wanted map[string]bool) error {
	var failure error
	walkArchives(os.DirFS(src), wanted, func(name string, info fs.FileInfo) {
		path := filepath.Join(dst, name)
		there, err := os.Stat(path)
		if err != nil || there.Size() != info.Size() || there.ModTime().Before(info.ModTime()) {
			failure = errors.Join(failure, files.Copy(path, os.DirFS(src), name),
				os.Chtimes(path, info.ModTime(), info.ModTime()))
		}
	})
	return failure
}

// walkArchives visits the wanted archives in micromamba's package cache, including partial downloads.
func walkArchives(packages fs.FS, wanted map[string]bool, visit func(name string, info fs.FileInfo)) {
	// Ignore errors: files appear and disappear during the walk.
	_ = fs.WalkDir(packages, ".", func(name string, entry fs.DirEntry, _ error) error {
		if entry == nil || entry.IsDir() && files.Exists(packages, name+"/info") {
			return fs.SkipDir
		}
		stem := strings.TrimSuffix(strings.TrimSuffix(entry.Name(), ".conda"), ".tar.bz2")
		info, err := entry.Info()
		if err == nil && !entry.IsDir() && wanted[stem] {
			visit(name, info)
		}
		return nil
	})
}
