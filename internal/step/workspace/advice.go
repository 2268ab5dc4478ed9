package workspace

import (
	"time"

	"dagger/kiln/internal/proc"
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
