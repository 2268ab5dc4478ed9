package workspace

import (
	"context"
	"fmt"
	"slices"
	"time"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/compile/jobs"
	"dagger/kiln/internal/sys/proc"
	"dagger/kiln/internal/sys/progress"
)

// RunBackend runs a program that configures and starts Ninja itself, such as a Python build backend. The advice comes
// once Ninja's pace shows that the build is long. list returns the build's compiles, or nil if it cannot find them.
func (w Workspace) RunBackend(
	ctx context.Context, command proc.Command, list func() []jobs.Job, advice Advice, log *proc.Log,
) error {
	pace := ninjaPace{list: list, advice: advice, log: log}
	defer w.startCompiling(log, pace.forecast)()
	return cmake.Run(ctx, command, log)
}

// ninjaPace forecasts from the recent pace of a Ninja that kiln did not start.
type ninjaPace struct {
	list    func() []jobs.Job
	advice  Advice
	log     *proc.Log
	advised bool
	// compiles is what list returned for this run of Ninja.
	compiles []jobs.Job
	// recent has the samples of the last paceWindow, oldest first. It is empty while the backend configures.
	recent []sample
}

// sample is how much work was done after some time.
type sample struct {
	work           float64
	commands, hits int
	elapsed        time.Duration
}

// paceWindow is how far back the pace is measured.
const paceWindow = 5 * time.Minute

func (p *ninjaPace) forecast(objects map[string]bool, hits int, elapsed time.Duration) forecast {
	done, total := p.log.NinjaCounts()
	if done == 0 {
		return forecast{counts: "configuring"}
	}
	// A lower count is from another run of Ninja.
	if len(p.recent) == 0 || done < p.recent[len(p.recent)-1].commands {
		p.recent, p.compiles = nil, p.list()
	}
	total = max(total, done)
	work, whole := float64(done), float64(total)
	if len(p.compiles) > 0 {
		work, whole = expectedSeconds(p.compiles, objects)
	}
	p.recent = append(p.recent, sample{work, done, hits, elapsed})
	// One sample is kept from before a command that outlasts the window.
	for len(p.recent) > 1 && elapsed-p.recent[1].elapsed >= paceWindow && p.recent[1].work < work {
		p.recent = p.recent[1:]
	}
	const enoughToJudge = 30 * time.Second
	// A build that goes on from the cache starts with thousands of hits, whose pace says nothing about the rest.
	lastHit := slices.IndexFunc(p.recent, func(s sample) bool { return s.hits == hits })
	if elapsed-p.recent[lastHit].elapsed >= enoughToJudge && p.recent[lastHit].work < work {
		p.recent = p.recent[lastHit:]
	}
	first := p.recent[0]
	result := forecast{fraction: work / whole, counts: fmt.Sprintf("%d of %d commands", done, total)}
	measured := elapsed - first.elapsed
	if measured < enoughToJudge || work == first.work {
		return result
	}
	left := time.Duration(float64(measured) * (whole - work) / (work - first.work))
	if commands := done - first.commands; commands > 0 && hits-first.hits > commands/2 {
		// A hit takes about as long for a slow file as for a quick one.
		left = measured / time.Duration(commands) * time.Duration(total-done)
	}
	result.total = elapsed + left
	if left >= LongBuild && !p.advised {
		p.advised = true
		p.advice.Give(p.log, fmt.Sprintf("%d commands are left, which takes roughly %s on this machine",
			total-done, progress.Roughly(left)))
	}
	return result
}

// expectedSeconds returns the expected CPU time of the compiles that are done, and of all. Counts would mislead:
// the first half of PyTorch's files takes under a tenth of its time.
func expectedSeconds(compiles []jobs.Job, objects map[string]bool) (done, all float64) {
	for _, job := range compiles {
		all += job.Time.Seconds()
		if objects[job.Object] {
			done += job.Time.Seconds()
		}
	}
	return done, all
}
