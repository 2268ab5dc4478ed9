package workspace

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dagger/kiln/internal/compile/jobs"
	"dagger/kiln/internal/sys/proc"
)

func TestBackendsTimeLeftComesFromNinjasPace(t *testing.T) {
	var out strings.Builder
	log := proc.NewLog(&out, "pytorch")
	pace := ninjaPace{list: func() []jobs.Job { return nil }, advice: Advice{GPUArchs: 3}, log: log}
	left := func(elapsed time.Duration, done, total int) time.Duration {
		fmt.Fprintf(log, "[%d/%d] Building CXX object a.o\n", done, total)
		return max(0, pace.forecast(nil, 0, elapsed).total-elapsed)
	}
	assert.Equal(t, "configuring", pace.forecast(nil, 0, time.Minute).counts)

	// The ten minutes before Ninja's first line do not count.
	assert.Zero(t, left(10*time.Minute, 1, 121))
	assert.Zero(t, left(10*time.Minute+time.Second, 2, 121))
	assert.Equal(t, time.Minute, left(11*time.Minute, 61, 121))
	assert.Empty(t, out.String())

	assert.Zero(t, left(20*time.Minute, 1, 3601), "a second Ninja has a pace of its own")
	assert.Equal(t, 59*time.Minute, left(21*time.Minute, 61, 3601))
	assert.Equal(t, 58*time.Minute, left(22*time.Minute, 121, 3601))
	assert.Equal(t, 1, strings.Count(out.String(), "to shorten that"))
	assert.Contains(t, out.String(), "3540 commands are left, which takes roughly 59 min")
	assert.Contains(t, out.String(), "--gpu-archs")
	assert.NotContains(t, out.String(), "--shard")

	left(23*time.Minute, 3001, 3601)
	assert.Equal(t, 45*time.Minute, left(28*time.Minute, 3061, 3601), "the quick files no longer count")
	assert.Equal(t, 135*time.Minute, left(38*time.Minute, 3061, 3601), "one command takes ten minutes")
}

func TestBackendsTimeLeftCountsSlowFilesForMore(t *testing.T) {
	compiles := []jobs.Job{
		{Object: "a.c.o", Time: time.Second}, {Object: "b.c.o", Time: time.Second},
		{Object: "ops.cpp.o", Time: 38 * time.Second},
	}
	log := proc.NewLog(&strings.Builder{}, "pytorch")
	pace := ninjaPace{list: func() []jobs.Job { return compiles }, log: log}
	fmt.Fprintln(log, "[1/3] Building C object a.c.o")
	pace.forecast(map[string]bool{"a.c.o": true}, 0, time.Minute)
	fmt.Fprintln(log, "[2/3] Building C object b.c.o")
	assert.Equal(t, forecast{fraction: 0.05, total: 40 * time.Minute, counts: "2 of 3 commands"},
		pace.forecast(map[string]bool{"a.c.o": true, "b.c.o": true}, 0, 2*time.Minute))

	warm := pace.forecast(map[string]bool{"a.c.o": true, "b.c.o": true}, 1, 2*time.Minute)
	assert.Equal(t, 3*time.Minute, warm.total, "the slow file is likely a hit too")
}

func TestBackendsTimeLeftForgetsTheHitsOfAResumedBuild(t *testing.T) {
	log := proc.NewLog(&strings.Builder{}, "pytorch")
	pace := ninjaPace{list: func() []jobs.Job { return nil }, log: log}
	left := func(elapsed time.Duration, done, hits int) time.Duration {
		fmt.Fprintf(log, "[%d/2000] Building CXX object a.o\n", done)
		return pace.forecast(nil, hits, elapsed).total - elapsed
	}
	left(0, 1, 1)
	assert.Equal(t, 999*time.Second/10, left(100*time.Second, 1001, 1001))
	assert.Equal(t, 989*6*time.Second, left(160*time.Second, 1011, 1001))
}
