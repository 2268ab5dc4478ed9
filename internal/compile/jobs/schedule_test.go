package jobs

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

const forSM90 = "--generate-code=arch=compute_90,code=[compute_90,sm_90]"

func TestEstimateFollowsLanguageSizeArchitecturesAndCosts(t *testing.T) {
	costs := []Cost{Takes(60, `mmq-.*\.cu`), Takes(0, `vocab\.cpp`).Needs(5 * GiB)}
	estimate := func(source, language string, size int64, command ...string) Job {
		job := Job{Source: source, Language: language, Size: size, Command: command}
		job.Estimate(2*GiB, costs)
		return job
	}
	assert.Less(t, estimate("a.c", "C", 9000).Memory, estimate("a.cpp", "CXX", 9000).Memory)
	assert.Less(t, estimate("a.cpp", "CXX", 9000).Time, estimate("a.cpp", "CXX", 90000).Time)
	assert.EqualValues(t, 5*GiB, estimate("src/vocab.cpp", "CXX", 900).Memory)
	assert.EqualValues(t, 2*GiB, estimate("src/llama-vocab.cpp", "CXX", 900).Memory)

	one := estimate("src/mmq-q4.cu", "CUDA", 100, forSM90).Time
	assert.Equal(t, time.Minute, one)
	two := estimate("src/mmq-q4.cu", "CUDA", 100, forSM90, forSM90).Time
	withPTX := estimate("src/mmq-q4.cu", "CUDA", 100, forSM90, "--generate-code=arch=compute_61,code=[compute_61]").Time
	assert.True(t, one < withPTX && withPTX < two && two < 2*one, "%v %v %v", one, withPTX, two)
}

// kernels returns CUDA jobs for ten architectures.
func kernels(seconds ...int) []Job {
	var command []string
	for arch := range 10 {
		command = append(command, fmt.Sprintf("--generate-code=arch=compute_8%d,code=[sm_8%[1]d]", arch))
	}
	var list []Job
	for i, s := range seconds {
		list = append(list, Job{
			Object: fmt.Sprintf("%02d", i), Language: "CUDA", Command: command,
			Time: time.Duration(s) * time.Second, Memory: GiB,
		})
	}
	return list
}

func threads(s Schedule) (counts []int) {
	for _, job := range s.Jobs {
		counts = append(counts, job.Threads)
	}
	return counts
}

func TestNVCCGetsThreadsOnlyForCoresThatWouldBeIdle(t *testing.T) {
	runner := Machine{Cores: 4, Memory: 16 * GiB}
	assert.Equal(t, []int{1, 1, 1, 2, 2, 4}, threads(NewSchedule(kernels(9, 9, 9, 9, 9, 9), runner)))
	assert.Equal(t, 3, NewSchedule(kernels(9, 9, 90, 9, 9), runner).Jobs[0].Threads, "one file outlasts the others")
	assert.Equal(t, []int{10}, threads(NewSchedule(kernels(9), Machine{Cores: 64, Memory: 64 * GiB})))
	assert.Equal(t, []int{2}, threads(NewSchedule(kernels(9), Machine{Cores: 64, Memory: 2 * GiB})))

	edited := kernels(90, 9, 9, 9, 9, 9)
	for i := range edited {
		edited[i].Cached = i != 2
	}
	assert.Equal(t, []int{1, 1, 4, 1, 1, 1}, threads(NewSchedule(edited, runner)))
}

func TestForecastMovesFromTheEstimateToTheMachinesSpeed(t *testing.T) {
	s := NewSchedule(kernels(slices.Repeat([]int{10}, 100)...), Machine{Cores: 2, Memory: 16 * GiB})
	fraction, total := s.Forecast(nil, time.Second)
	assert.Zero(t, fraction)
	assert.Equal(t, 500*time.Second, total)

	done := map[string]bool{}
	for _, job := range s.Jobs[:50] {
		done[job.Object] = true
	}
	// This machine is three times as slow as the estimates.
	fraction, total = s.Forecast(done, 750*time.Second)
	assert.InDelta(t, 0.5, fraction, 0.001)
	assert.InEpsilon(t, 1500, total.Seconds(), 0.05)
}

func TestArchitecturesAreCountedInEverySpelling(t *testing.T) {
	for command, want := range map[string]int{
		"nvcc --generate-code=arch=compute_90,code=[sm_90] --generate-code=arch=compute_90,code=[compute_90]": 1,
		"nvcc -gencode=arch=compute_90,code=sm_90 -gencode arch=compute_90a,code=sm_90a -arch=sm_80":          3,
		"clang --offload-arch=gfx90a:xnack-,gfx90a:xnack+ --amdgpu-target=gfx942":                             3,
		"clang -arch arm64 -march=x86-64": 0,
	} {
		assert.Equal(t, want, CountArchs(strings.Fields(command)), command)
	}
}
