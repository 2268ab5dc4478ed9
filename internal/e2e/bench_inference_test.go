//go:build bench

package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"dagger/kiln/internal/target/platform"
)

func bestPortableLevel() string {
	best := ""
	for _, level := range platform.Default.CPULevels {
		if platform.Default.RunsOnHost(level.Name) {
			best = level.Name
		}
	}
	return best
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// medianRatio compares the speeds turn by turn, because a shared machine's speed drifts between turns.
func medianRatio(speeds, reference []float64) float64 {
	var ratios []float64
	for turn, speed := range speeds {
		ratios = append(ratios, speed/reference[turn])
	}
	return median(ratios)
}

func TestBenchInference(t *testing.T) {
	const turns, conda, goal = 25, "conda-forge", 0.95
	portable := []string{bestPortableLevel(), platform.AllCPUs}
	clients := map[string]client{conda: condaClient(t)}
	for _, level := range append([]string{platform.Native}, portable...) {
		clients[level] = kilnClient(t, "--cpu", level)
	}
	names := append([]string{platform.Native, conda}, portable...)
	for _, weights := range []string{"q4_0", "q8_0", "bf16"} {
		model := clients[platform.Native].writeModel(t, weights, "110M")
		speeds := []map[string][]float64{{}, {}}
		for turn := range turns {
			// Each turn starts with another build, so that none always follows the same one.
			for i := range names {
				name := names[(turn+i)%len(names)]
				runs := clients[name].bench(t, model, "-p", "128", "-n", "16", "-r", "1", "-t", benchJobs)
				for phase, run := range runs {
					speeds[phase][name] = append(speeds[phase][name], run.TokensPerSecond)
				}
			}
		}
		for phase, label := range []string{"prompt", "generation"} {
			reference := speeds[phase][platform.Native]
			if median(speeds[phase][conda]) > median(reference) {
				reference = speeds[phase][conda]
			}
			for _, name := range names {
				ratio := medianRatio(speeds[phase][name], reference)
				fmt.Printf("%s %-10s %-12s %7.1f tokens/s, %3.0f%%\n",
					weights, label, name, median(speeds[phase][name]), 100*ratio)
				if slices.Contains(portable, name) {
					assert.GreaterOrEqual(t, ratio, goal, "%s %s with --cpu %s", weights, label, name)
				}
			}
		}
	}
}
