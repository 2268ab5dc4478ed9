package toolchain

import (
	"io/fs"
	"os"
	"path/filepath"

	"dagger/kiln/internal/cache"
	"dagger/kiln/internal/files"
)

// dropDamagedDownloads removes the damaged ones of the lock's unpacked packages, which micromamba then unpacks again.
// An installed file is a hard link to the unpacked one, so both are cut short at once, and micromamba would only warn.
// Every install needs this, as the damage may have come through another toolchain with the same package.
func (p Packages) dropDamagedDownloads(dir cache.Dir) error {
	wanted := map[string]bool{}
	for _, one := range p.Lock.Packages {
		wanted[one.File()] = true
	}
	// micromamba keeps packages under their channel's address, or side by side.
	packages := os.DirFS(dir.Packages())
	return fs.WalkDir(packages, ".", func(name string, entry fs.DirEntry, _ error) error {
		// pip's files come and go during the walk, which is no reason to stop it.
		if entry == nil || !entry.IsDir() || !files.Exists(packages, name+"/info") {
			return nil
		}
		directory := filepath.Join(dir.Packages(), name)
		if wanted[entry.Name()] && !unpackedWhole(directory) {
			if err := os.RemoveAll(directory); err != nil {
				return err
			}
		}
		return fs.SkipDir
	})
}

func unpackedWhole(dir string) bool {
	list, err := files.ReadJSON[packagePaths](filepath.Join(dir, "info", "paths.json"))
	if err != nil {
		return false
	}
	for _, file := range list.Paths {
		size, err := sizeOf(dir, file.Name)
		if err != nil || file.Type != "softlink" && size != file.Size {
			return false
		}
	}
	return true
}
