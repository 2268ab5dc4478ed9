//go:build bench

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/images"
	"dagger/kiln/internal/backend"
	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/jobs"
	"dagger/kiln/internal/timing"
)

// The projection is for the reusable workflow with 16 shards on runners of 4 cores, each as fast as this machine's.
const (
	projectedRunners = 16
	projectedCores   = 4
)

// These inputs of the projection cannot be measured without GitHub. docs/performance.md says where they come from.
const (
	// setUpSeconds is for each of the estimate, a shard and the join: from the job's start to its first compile.
	setUpSeconds = 150.0
	// smallJobSeconds is for each of the two jobs that only run jq.
	smallJobSeconds = 10.0
	transferMBps    = 25.0
)

// tenArchSample has what some real shards of the default architectures took.
type tenArchSample struct {
	// factor is their CPU time, relative to the same files for one architecture.
	factor float64
	// busy is the share of the cores' time that they used while compiling.
	busy float64
}

// cpuSeconds returns the CPU time of each object.
func cpuSeconds(compiles []timing.Compile) map[string]float64 {
	seconds := map[string]float64{}
	for _, compile := range compiles {
		seconds[compile.Object] = compile.CPU.Seconds()
	}
	return seconds
}

// sampleTenArchs compiles some files of several kinds. In a split this fine, a shard has one large file or a few
// small files.
func sampleTenArchs(t *testing.T, oneArch []timing.Compile) tenArchSample {
	b, oneArchSeconds := newBench(t, "--cuda"), cpuSeconds(oneArch)
	var one, ten, coreSeconds float64
	for _, shard := range []string{"20/96", "30/96", "70/96", "90/96"} {
		_, step := b.timeWithFiles(b.build("build-ggml", "--source", realGGML(t, "1.1.1"), "--shard", shard))
		coreSeconds += step.Phases[len(step.Phases)-1].Took.Seconds() * float64(runtime.NumCPU())
		for _, compile := range step.Compiles {
			forOne, forTen := oneArchSeconds[compile.Object], compile.CPU.Seconds()
			fmt.Printf("  %-52s %6.1f s for one architecture, %6.1f s for ten, %4d MB\n",
				filepath.Base(compile.Source), forOne, forTen, compile.Memory/1e6)
			one += forOne
			ten += forTen
		}
	}
	return tenArchSample{factor: ten / one, busy: ten / coreSeconds}
}

// tenArchJobs returns the measured files as a shard for the default architectures would see them.
func tenArchJobs(t *testing.T, compiles []timing.Compile) (list []jobs.Job) {
	var flags []string
	for _, arch := range backend.DefaultCUDAArchs(images.CUDA12.CUDAArchs) {
		code := "sm_"
		if strings.HasSuffix(arch, "-virtual") {
			code = "compute_"
		}
		flags = append(flags, "--generate-code=arch=compute_,code="+code)
	}
	require.Len(t, flags, 10)
	ggml := registry.Engines.GGML()
	for _, compile := range compiles {
		job := jobs.Job{Object: compile.Object, Language: compile.Language}
		_, job.Source, _ = strings.Cut(compile.Source, "/src/ggml/")
		if info, err := os.Stat(filepath.Join(realGGML(t, "1.1.1"), job.Source)); err == nil {
			job.Size = info.Size()
		}
		if job.Language == "CUDA" {
			job.Command = flags
		}
		job.Estimate(ggml.MemoryPerJob, ggml.Costs)
		list = append(list, job)
	}
	return list
}

// projectTenArchs splits the files as kiln would, and gives each file its measured time, scaled to ten architectures.
func projectTenArchs(t *testing.T, oneArch []timing.Compile, sample tenArchSample, oneArchMB, joinSeconds float64) {
	measured, list := cpuSeconds(oneArch), tenArchJobs(t, oneArch)
	loads := make([]float64, projectedRunners)
	for i := range loads {
		for _, job := range (jobs.Shard{Index: i + 1, Count: projectedRunners}).Take([][]jobs.Job{list})[0] {
			seconds := measured[job.Object]
			if job.Language == "CUDA" {
				seconds *= sample.factor
			}
			loads[i] += seconds
		}
	}
	compile := slices.Max(loads) / projectedCores / sample.busy
	// The objects grow at most with the number of architectures. Each job restores the previous objects, and the join
	// also downloads the shards and saves the new objects.
	transfers := 5 * 10 * oneArchMB / transferMBps
	total := 3*setUpSeconds + 2*smallJobSeconds + compile + transfers + joinSeconds
	fmt.Printf("ten architectures: %.2f times the CPU time, %.0f%% of the cores busy, %.1f CPU hours in all\n",
		sample.factor, 100*sample.busy, sum(loads)/3600)
	fmt.Printf("projection: slowest shard %.0f s, transfers %.0f s, %.1f minutes in all\n",
		compile, transfers, total/60)
	assert.Less(t, total/60, 20.0)
}
