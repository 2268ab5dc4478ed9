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
	// recent has the counts of the last paceWindow, oldest first. It is empty while the backend configures.
	recent []count
}

// count is how many commands Ninja had run after some time.
type count struct {
	done    int
	elapsed time.Duration
}

// paceWindow is how far back the pace is measured. PyTorch starts with thousands of small or cached files, whose pace
// says nothing about the rest.
const paceWindow = 5 * time.Minute

func (p *ninjaPace) forecast(_ map[string]bool, elapsed time.Duration) forecast {
	done, total := p.log.NinjaCounts()
	if done == 0 {
		return forecast{counts: "configuring"}
	}
	// A lower count is from another run of Ninja.
	if len(p.recent) > 0 && done < p.recent[len(p.recent)-1].done {
		p.recent = nil
	}
	p.recent = append(p.recent, count{done, elapsed})
	// One count is kept from before a command that outlasts the window.
	for len(p.recent) > 1 && elapsed-p.recent[1].elapsed >= paceWindow && p.recent[1].done < done {
		p.recent = p.recent[1:]
	}
	first := p.recent[0]
	total = max(total, done)
	result := forecast{fraction: float64(done) / float64(total), counts: fmt.Sprintf("%d of %d commands", done, total)}
	const enoughToJudge = 30 * time.Second
	measured := elapsed - first.elapsed
	if measured < enoughToJudge || done == first.done {
		return result
	}
	left := measured / time.Duration(done-first.done) * time.Duration(total-done)
	result.total = elapsed + left
	if left >= LongBuild && !p.advised {
		p.advised = true
		p.advice.Give(p.log, fmt.Sprintf("%d commands are left, which takes roughly %s on this machine",
			total-done, progress.Roughly(left)))
	}
	return result
}
