package plan

import (
	"errors"
	"os"

	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
	"dagger/kiln/internal/sys/progress"
	"dagger/kiln/internal/sys/timing"
)

// Do runs a piece of work that has its own label in the log and its own timing, such as a step. An error names the
// innermost such piece of work.
func (e Env) Do(name string, work func(*proc.Log) error) error {
	log := &proc.Log{Meter: progress.NewMeter(e.Log, e.Board, name)}
	log.AllWarnings = e.KeepWork
	log.Begin()
	err := work(log)
	timed := log.End(err)
	if err == nil {
		err = files.WriteJSON(e.Path(Timings, name), timed)
	}
	if _, isNamed := errors.AsType[*Error](err); err == nil || isNamed {
		return err
	}
	return &Error{Step: name, Err: e.BlameDisk(err)}
}

// ReadTimings returns the timings of the work that has been done in the work directory.
func (e Env) ReadTimings() ([]timing.Step, error) {
	entries, err := os.ReadDir(e.Path(Timings))
	if err != nil {
		return nil, err
	}
	steps := make([]timing.Step, len(entries))
	for i, entry := range entries {
		steps[i], err = files.ReadJSON[timing.Step](e.Path(Timings, entry.Name()))
		if err != nil {
			return nil, err
		}
	}
	return steps, nil
}
