package cmakebuild

import (
	"fmt"
	"time"

	"dagger/kiln/internal/jobs"
	"dagger/kiln/internal/proc"
	"dagger/kiln/internal/progress"
)

// warnIfLong says how long a long build will take, and how to shorten it.
func (b *compilation) warnIfLong(schedule jobs.Schedule, log *proc.Log) {
	const long = 5 * time.Minute
	if schedule.Duration() < long {
		return
	}
	log.Printf("%s; to shorten that:", describeWork(schedule.Misses(), len(schedule.Jobs), schedule.Duration()))
	if archs := len(b.Settings.GPUArchs); archs > 1 {
		log.Printf("  name only your GPUs with --gpu-archs: each file is now compiled for %d architectures", archs)
	}
	if b.recipe.Install == nil {
		log.Printf("  spread the build over several machines with --shard I/N")
	}
	log.Printf("  take another machine's objects with `cache load` or --ccache-remote")
}

func describeWork(misses, files int, took time.Duration) string {
	if misses == 0 {
		return fmt.Sprintf("all %d files are cached", files)
	}
	return fmt.Sprintf("%d of %d files are not cached, which takes roughly %s on this machine",
		misses, files, progress.Roughly(took))
}
