package workspace

import (
	"fmt"
	"time"

	"dagger/kiln/internal/sys/proc"
	"dagger/kiln/internal/sys/progress"
)

// LongBuild is the time from which kiln says how to shorten a build.
const LongBuild = 5 * time.Minute

// Advice has what decides how a build can be shortened.
type Advice struct {
	GPUArchs int
	CanShard bool
}

// Give logs the description of a long build's work, and how to shorten the build.
func (a Advice) Give(log *proc.Log, work string) {
	log.Printf("%s; to shorten that:", work)
	if a.GPUArchs > 1 {
		log.Printf("  name only your GPUs with --gpu-archs: each file is now compiled for %d architectures", a.GPUArchs)
	}
	if a.CanShard {
		log.Printf("  spread the build over several machines with --shard I/N")
	}
	log.Printf("  take another machine's objects with `cache load` or --ccache-remote")
}

// DescribeWork says how many files are left to compile, and how long they take.
func DescribeWork(misses, files int, took time.Duration) string {
	if misses == 0 {
		return fmt.Sprintf("all %d files are cached", files)
	}
	return fmt.Sprintf("%d of %d files are not cached, which takes roughly %s on this machine",
		misses, files, progress.Roughly(took))
}
