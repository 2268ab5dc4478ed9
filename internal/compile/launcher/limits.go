package launcher

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"path/filepath"

	"dagger/kiln/internal/compile/jobs"
	"dagger/kiln/internal/sys/files"
)

// Share is what one compile may use.
type Share struct {
	// Memory is in bytes, for all threads.
	Memory  int64
	Threads int
}

// WriteShares writes the file that Config.Shares names.
func WriteShares(path string, schedule jobs.Schedule) error {
	shares := map[string]Share{}
	for _, job := range schedule.Jobs {
		shares[job.Object] = Share{Memory: job.Memory * int64(job.Threads), Threads: job.Threads}
	}
	return files.WriteJSON(path, shares)
}

func (c Config) shareOf(object string) (Share, error) {
	shares, err := files.ReadJSON[map[string]Share](c.Shares)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Share{}, err
	}
	share, isScheduled := shares[object]
	if !isScheduled {
		share = Share{Memory: c.MemoryPerJob, Threads: 1}
	}
	return share, nil
}

// reserveCore waits until fewer than Jobs compilers run in the concurrent steps. When only one step has work left, that
// step can use every core.
//
// It first waits until no other step is compiling an object with the same name. Builds of one source for several Python
// versions share most objects: one build compiles each object, and the other builds get the object from ccache.
func (c Config) reserveCore(ctx context.Context, object string) (release func(), err error) {
	if c.Jobs == 0 {
		return func() {}, nil
	}
	const objectLocks = 1024
	name := fmt.Sprint("object-", crc32.ChecksumIEEE([]byte(object))%objectLocks)
	releaseObject, err := acquire(ctx, filepath.Join(c.Slots, name), 1, 1)
	if err != nil {
		return nil, err
	}
	releaseCore, err := acquire(ctx, filepath.Join(c.Slots, "cores"), 1, int64(c.Jobs))
	if err != nil {
		releaseObject()
		return nil, err
	}
	return func() { releaseCore(); releaseObject() }, nil
}

// reserveMemory waits until the other compilers leave that many bytes of Memory. A compile that needs more than Memory
// runs alone.
func (c Config) reserveMemory(ctx context.Context, bytes int64) (release func(), err error) {
	if c.Memory == 0 {
		return func() {}, nil
	}
	// A machine that does not tell its memory has no limit, and a terabyte is as good as none.
	const unit, most = 256 * jobs.MiB, 1024 * jobs.GiB
	capacity := max(1, min(c.Memory, most)/unit)
	count := min(capacity, (bytes-1)/unit+1)
	return acquire(ctx, filepath.Join(c.Slots, "memory"), count, capacity)
}
