package jobs

import (
	"slices"
	"time"
)

// Schedule is the jobs of one build on one machine, longest first.
type Schedule struct {
	Jobs []Job
	// Cores is how many compilers run at once.
	Cores int
}

// NewSchedule orders the jobs, and gives more threads to each nvcc that would otherwise still run once other cores are
// idle.
func NewSchedule(list []Job, machine Machine) Schedule {
	s := Schedule{Jobs: slices.SortedFunc(slices.Values(list), longestFirst), Cores: machine.Cores}
	remaining := s.Work()
	together := int64(max(1, min(s.Cores, s.Misses())))
	for i := range s.Jobs {
		job := &s.Jobs[i]
		job.Threads = 1
		if job.Cached {
			continue
		}
		if job.Language == "CUDA" {
			// The job should end no later than the jobs that start after it.
			wanted := int((job.Time*time.Duration(s.Cores)-1)/remaining) + 1
			job.Threads = max(1, min(wanted, job.Archs(), machine.Fit(job.Memory*together)))
		}
		remaining -= job.Time
	}
	return s
}

// Misses counts the jobs that are not known to be cached.
func (s Schedule) Misses() int {
	count := 0
	for _, job := range s.Jobs {
		if !job.Cached {
			count++
		}
	}
	return count
}

// Work returns the expected CPU time of the misses.
func (s Schedule) Work() time.Duration {
	var work time.Duration
	for _, job := range s.Jobs {
		work += job.work()
	}
	return work
}

func (j *Job) work() time.Duration {
	if j.Cached {
		return 0
	}
	return j.Time
}

// Duration returns how long the misses are expected to take.
func (s Schedule) Duration() time.Duration {
	longest := s.Work() / time.Duration(s.Cores)
	for _, job := range s.Jobs {
		longest = max(longest, job.work()/time.Duration(job.Threads))
	}
	return longest
}

// Forecast returns the share of the work that is done, and how long the whole work will have taken. done has the
// objects that were finished after elapsed. The forecast starts at Duration, and moves to the machine's own speed.
func (s Schedule) Forecast(done map[string]bool, elapsed time.Duration) (fraction float64, total time.Duration) {
	work := s.Work().Seconds()
	if work == 0 {
		return float64(len(done)) / float64(max(1, len(s.Jobs))), 0
	}
	var finished, started float64
	running := 0
	for _, job := range s.Jobs {
		switch {
		case done[job.Object]:
			finished += job.work().Seconds()
		case !job.Cached && running < s.Cores-1:
			// When one job ends, the jobs on the other cores are half done on average.
			running++
			started += job.work().Seconds() / 2
		}
	}
	if finished == 0 {
		return 0, s.Duration()
	}
	// The estimate counts as much as a measurement of this share of the work.
	const trust = 0.05
	share := (finished + started) / work
	secondsForAll := (elapsed.Seconds() + trust*s.Duration().Seconds()) / (share + trust)
	return finished / work, elapsed + time.Duration((1-share)*secondsForAll*float64(time.Second))
}
