package toolchain

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"dagger/kiln/internal/sys/cache"
	"dagger/kiln/internal/sys/proc"
	"dagger/kiln/internal/sys/progress"
)

// reportProgress shows the progress of an install until ctx ends. micromamba shows download progress only on a
// terminal, and there is no terminal in CI or under Dagger.
func (p Packages) reportProgress(ctx context.Context, dir cache.Dir, log *proc.Log) {
	var total int64
	wanted := map[string]bool{}
	for _, pkg := range p.Lock.Packages {
		total += pkg.Size
		wanted[pkg.File()] = true
	}
	// The first status tells the size of the download.
	for show := log.ShowNow; ; show = log.Show {
		installed, _ := filepath.Glob(filepath.Join(p.Prefix, "conda-meta", "*.json"))
		size := downloaded(os.DirFS(dir.Packages()), wanted)
		show(progress.Status{
			Fraction: (float64(size)/float64(max(total, 1)) + float64(len(installed))/float64(len(wanted))) / 2,
			Detail: fmt.Sprintf("%d of %d MB downloaded, %d of %d packages installed",
				size/1e6, total/1e6, len(installed), len(wanted)),
		})
		select {
		case <-ctx.Done():
			return
		case <-time.After(2 * time.Second):
		}
	}
}

// downloaded returns the total size of the wanted archives in micromamba's package cache, including partial downloads.
func downloaded(packages fs.FS, wanted map[string]bool) (size int64) {
	walkArchives(packages, wanted, func(_ string, info fs.FileInfo) { size += info.Size() })
	return size
}
