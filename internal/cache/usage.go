package cache

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"dagger/kiln/internal/files"
)

// Area is one directory of the cache.
type Area struct {
	Path, Holds string
	Size        int64
}

func (d Dir) areas() []Area {
	return []Area{
		{Path: d.Ccache(), Holds: "compiled objects"},
		{Path: d.Git(), Holds: "fetched commits"},
		{Path: d.Toolchains(), Holds: "installed toolchains"},
		{Path: d.Packages(), Holds: "downloads"},
		{Path: d.PythonPackages(), Holds: "SGLang's downloads"},
		{Path: d.Receipts(), Holds: "hashes of outputs"},
		{Path: d.WorkRoot(), Holds: "builds in progress"},
	}
}

// Usage lists the directories that are there, with their sizes, and adds those up. A file that a toolchain shares with
// its download counts for the toolchain.
func (d Dir) Usage() (areas []Area, total int64) {
	seen := map[uint64]bool{}
	for _, area := range d.areas() {
		if _, err := os.Stat(area.Path); err != nil {
			continue
		}
		// Files come and go during the walk, which is no reason to stop it.
		_ = filepath.WalkDir(area.Path+"/", func(_ string, entry fs.DirEntry, _ error) error {
			if entry == nil || !entry.Type().IsRegular() {
				return nil
			}
			if info, err := entry.Info(); err == nil {
				if stat := info.Sys().(*syscall.Stat_t); stat.Nlink == 1 || !seen[stat.Ino] {
					seen[stat.Ino] = seen[stat.Ino] || stat.Nlink > 1
					area.Size += info.Size()
				}
			}
			return nil
		})
		areas, total = append(areas, area), total+area.Size
	}
	return areas, total
}

// Overlaps reports whether a directory holds the cache, or lies in one of its areas.
func (d Dir) Overlaps(dir string) bool {
	_, overlaps := files.Within(dir, string(d))
	for _, area := range d.areas() {
		_, inside := files.Within(area.Path, dir)
		overlaps = overlaps || inside
	}
	return overlaps
}
