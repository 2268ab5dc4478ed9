package stage

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/dustin/go-humanize"

	"dagger/kiln/internal/cmake"
	"dagger/kiln/internal/launcher"
)

// explain puts a failed compile's error in a person's terms: the command as they would run it, and the job count to try.
func (w workshop) explain(err error) error {
	failure, ok := errors.AsType[*cmake.Failure](err)
	if ok {
		failure.Command = launcher.Strip(failure.Command)
	}
	// Here, since the build directory is about to be removed.
	switch err = w.env.blameDisk(err); {
	case !ok || !failure.OutOfMemory || errors.Is(err, syscall.ENOSPC):
		return err
	case w.jobs == 1:
		return fmt.Errorf("%w\nthe compiler ran out of memory, even with --jobs 1: give the machine, or Dagger's engine, more", err)
	}
	return fmt.Errorf("%w\nthe compiler ran out of memory, with %d running at once: run again with --jobs %d; what has compiled is in the cache",
		err, w.jobs, w.jobs/2)
}

// blameDisk adds that the disk is full, if it nearly is. git and the compilers do not always say why they could not write.
func (e Env) blameDisk(err error) error {
	const nearlyFull = 32 << 20
	var disk syscall.Statfs_t
	if err == nil || errors.Is(err, syscall.ENOSPC) || syscall.Statfs(e.Work, &disk) != nil || disk.Blocks == 0 {
		return err
	}
	if free := disk.Bavail * uint64(disk.Bsize); free < nearlyFull {
		return fmt.Errorf("%w\n%s has %s free: %w", err, e.Cache.Base(), humanize.Bytes(free), syscall.ENOSPC)
	}
	return err
}
