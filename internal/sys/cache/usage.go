package cache

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"dagger/kiln/internal/sys/files"
)

// Area is one directory of the cache.
type Area struct {
	Path string
	// Holds describes the directory's content, for the user.
	Holds string
	// Size is the total size of the directory's files, in bytes.
	Size int64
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

// Usage returns the areas that exist, with their sizes, and the total size. A file with several hard links is counted
// once, so a file that a toolchain shares with its download counts for the toolchain.
func (d Dir) Usage() (areas []Area, total int64) {
	countedInodes := map[uint64]bool{}
	for _, area := range d.areas() {
		if _, err := os.Stat(area.Path); err != nil {
			continue
		}
		area.Size = directorySize(area.Path, countedInodes)
		areas = append(areas, area)
		total += area.Size
	}
	return areas, total
}

// directorySize skips the hard-linked files that are in countedInodes, and adds the other hard-linked files to that
// set. It ignores errors, because builds create and remove files during the walk.
func directorySize(dir string, countedInodes map[uint64]bool) int64 {
	var size int64
	_ = filepath.WalkDir(dir+"/", func(_ string, entry fs.DirEntry, _ error) error {
		if entry == nil || !entry.Type().IsRegular() {
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return nil //nolint:nilerr // a build has removed the file
		}
		stat := info.Sys().(*syscall.Stat_t)
		if stat.Nlink > 1 {
			if countedInodes[stat.Ino] {
				return nil
			}
			countedInodes[stat.Ino] = true
		}
		size += info.Size()
		return nil
	})
	return size
}

// Overlaps reports whether dir contains the cache directory, or is inside one of the cache's areas.
func (d Dir) Overlaps(dir string) bool {
	_, containsCache := files.Within(dir, string(d))
	return containsCache || slices.ContainsFunc(d.areas(), func(area Area) bool {
		_, inside := files.Within(area.Path, dir)
		return inside
	})
}
