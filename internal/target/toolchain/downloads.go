package toolchain

import (
	"io/fs"
	"os"
	"path/filepath"

	"dagger/kiln/internal/sys/cache"
	"dagger/kiln/internal/sys/files"
)

// dropDamagedDownloads removes the lock's damaged packages from the package cache, so that micromamba unpacks them
// again. An installed file is a hard link to the cached file, so changing either file damages both, and micromamba
// only warns about that. Every install runs this check, because the damage may have come from another toolchain that
// shares the package.
func (p Packages) dropDamagedDownloads(dir cache.Dir) error {
	wanted := map[string]bool{}
	for _, pkg := range p.Lock.Packages {
		wanted[pkg.File()] = true
	}
	// micromamba stores packages either in a subdirectory named after the channel's URL or at the top level.
	packages := os.DirFS(dir.Packages())
	return fs.WalkDir(packages, ".", func(name string, entry fs.DirEntry, _ error) error {
		// Ignore errors: pip may create and remove files during the walk.
		if entry == nil || !entry.IsDir() || !files.Exists(packages, name+"/info") {
			return nil
		}
		unpacked := filepath.Join(dir.Packages(), name)
		if wanted[entry.Name()] && !isFullyUnpacked(unpacked) {
			if err := os.RemoveAll(unpacked); err != nil {
				return err
			}
		}
		return fs.SkipDir
	})
}

// packagePaths is conda's list of a package's files, in info/paths.json.
type packagePaths struct {
	Paths []struct {
		Name string `json:"_path"`
		Type string `json:"path_type"`
		Size int64  `json:"size_in_bytes"`
		Hash string `json:"sha256"`
	} `json:"paths"`
}

func isFullyUnpacked(dir string) bool {
	list, err := files.ReadJSON[packagePaths](filepath.Join(dir, "info", "paths.json"))
	if err != nil {
		return false
	}
	// micromamba writes this file when it has unpacked the others.
	record, err := os.Stat(filepath.Join(dir, "info", "repodata_record.json"))
	if err != nil {
		return false
	}
	for _, file := range list.Paths {
		path := filepath.Join(dir, file.Name)
		info, err := os.Lstat(path)
		if err != nil || file.Type != "softlink" && info.Size() != file.Size {
			return false
		}
		if file.Type != "softlink" && info.ModTime().After(record.ModTime()) {
			if sum, _ := files.SHA256(path); sum != file.Hash {
				return false
			}
		}
	}
	return true
}
