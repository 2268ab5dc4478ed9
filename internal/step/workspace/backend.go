package workspace

import (
	"context"
	"fmt"
	"time"

	"dagger/kiln/internal/cmake"
	"dagger/kiln/internal/proc"
	"dagger/kiln/internal/progress"
)

// RunBackend runs a program that starts Ninja itself, such as a Python build backend. kiln cannot list that build's
// files in advance, so the advice comes once Ninja's pace shows that the build is long.
func (w Workspace) RunBackend(ctx context.Context, command proc.Command, advice Advice, log *proc.Log) error {
	pace := ninjaPace{advice: advice, log: log}
	defer w.startCompiling(log, pace.forecast)()
	return cmake.Run(ctx, command, log)
}

// ninjaPace forecasts from the counts in Ninja's status lines.
type ninjaPace struct {
	advice  Advice
	log     *proc.Log
	advised bool
	// The pace is measured from Ninja's first count, since the backend has only configured until then.
	first, latest int
	firstSeen     time.Duration
}

func (p *ninjaPace) forecast(_ map[string]bool, elapsed time.Duration) forecast {
	done, total := p.log.NinjaCounts()
	if done == 0 {
		return forecast{counts: "configuring"}
	}
	// A lower count is from another run of Ninja.
	if p.first == 0 || done < p.latest {
		p.first = done
		p.firstSeen = elapsed
	}
	p.latest = done
	total = max(total, done)
	result := forecast{fraction: float64(done) / float64(total), counts: fmt.Sprintf("%d of %d commands", done, total)}
	const enoughToJudge = 30 * time.Second
	measured := elapsed - p.firstSeen
	if measured < enoughToJudge || done == p.first {
		return result
	}
	left := measured / time.Duration(done-p.first) * time.Duration(total-done)
	result.total = elapsed + left
	if left >= LongBuild && !p.advised {
		p.advised = true
		p.advice.Give(p.log, fmt.Sprintf("%d commands are left, which takes roughly %s on this machine",
			total-done, progress.Roughly(left)))
	}
	return result
}
