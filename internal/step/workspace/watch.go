package workspace

import (
	"fmt"
	"sync"
	"time"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/sys/proc"
	"dagger/kiln/internal/sys/progress"
	"dagger/kiln/internal/sys/timing"
)

// forecast is how far the compiles are, and how long they will have taken in the end.
type forecast struct {
	fraction float64
	total    time.Duration
	counts   string
}

// forecaster is given the objects that were done after elapsed, and how many of them were cache hits.
type forecaster func(done map[string]bool, hits int, elapsed time.Duration) forecast

// startCompiling starts the step's phase of compiling, and shows its progress until stop is called.
func (w Workspace) startCompiling(log *proc.Log, predict forecaster) (stop func()) {
	log.Phase("compiling", fmt.Sprintf(", %d at a time", w.Jobs))
	stopped := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() { w.watch(log, predict, stopped) })
	return func() {
		close(stopped)
		watcher.Wait()
		log.EndPhase()
	}
}

func (w Workspace) watch(log *proc.Log, predict forecaster, stopped <-chan struct{}) {
	start := time.Now()
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	var latest forecast
	for {
		select {
		case <-stopped:
			return
		case <-ticker.C:
		}
		done := map[string]bool{}
		for _, compile := range timing.ReadCompiles(w.timingsFile()) {
			done[compile.Object] = true
		}
		hits := ccache.CountHits(w.stats())
		// While nothing ends, the time left counts down. A new forecast would make it grow.
		next := predict(done, hits, time.Since(start))
		if next.counts != latest.counts {
			latest = next
		}
		log.Show(progress.Status{
			Fraction: latest.fraction,
			Detail:   fmt.Sprintf("%s, %d cached", latest.counts, hits),
			Left:     latest.total - time.Since(start),
		})
	}
}
