package stage

import (
	"errors"
	"fmt"

	"dagger/kiln/internal/cmake"
	"dagger/kiln/internal/launcher"
)

// explain puts a failed compile's error in a person's terms: the command as they would run it, and the job count to try.
func (w workshop) explain(err error) error {
	failure, ok := errors.AsType[*cmake.Failure](err)
	if !ok {
		return err
	}
	failure.Command = launcher.Strip(failure.Command)
	switch {
	case !failure.OutOfMemory:
		return err
	case w.jobs == 1:
		return fmt.Errorf("%w\nthe compiler ran out of memory, even with --jobs 1: give the machine, or Dagger's engine, more", err)
	}
	return fmt.Errorf("%w\nthe compiler ran out of memory, with %d running at once: run again with --jobs %d; what has compiled is in the cache",
		err, w.jobs, w.jobs/2)
}
