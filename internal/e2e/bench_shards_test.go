//go:build bench

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/sys/timing"
)

// spent is what some commands took, in seconds.
type spent struct {
	CPU, Wall float64
	Compiles  []timing.Compile
}

// atSpeedOf returns the CPU time with each compile taking as long as it did in another run. The commands are the same,
// so this takes out the drift of a shared machine's speed.
func (s spent) atSpeedOf(other spent) float64 {
	seconds := map[string]float64{}
	for _, compile := range other.Compiles {
		seconds[compile.Object] = compile.CPU.Seconds()
	}
	cpu := s.CPU
	for _, compile := range s.Compiles {
		cpu += seconds[compile.Object] - compile.CPU.Seconds()
	}
	return cpu
}

// compareShards prints and returns how the CPU times of the shards and the join compare with a cold build's.
func compareShards(name string, cold float64, shards []float64, join float64) (speedUp, work float64) {
	work = join / cold
	for _, shard := range shards {
		work += shard / cold
	}
	speedUp = cold / (slices.Max(shards) + join)
	fmt.Printf("%s: the slowest shard and the join are %.2f times as fast as cold; all do %.3f times the work\n",
		name, speedUp, work)
	return speedUp, work
}

// TestShardsOfTheWholeCUDALibrary builds real ggml for one architecture, cold and in shards. It takes over half an
// hour, so `make bench` leaves it to `make bench-shards`.
func TestShardsOfTheWholeCUDALibrary(t *testing.T) {
	const shards = 8
	saved, b := newPieces(t), newBench(t, "--cuda", "--gpu-archs", "86")
	// Each piece starts with an empty ccache.
	measure := func(name, out, load string, flags ...string) spent {
		s := piece(t, saved, name, func() (s spent) {
			b.clearCcache()
			build := b.build("build-ggml", "--source", realGGML(t, "1.1.1"), "--keep-work", "--timings")
			start := time.Now()
			if load != "" {
				s.CPU, _ = kiln("cache", "load", "--from", load).with(b.cacheEnv).cpuSeconds(t)
			}
			cpu, log := build.withArgs(flags...).withArgs("-o", out).with(b.cacheEnv).cpuSeconds(t)
			if load != "" {
				assertAllHits(t, log)
			}
			return spent{s.CPU + cpu, time.Since(start).Seconds(), keptTiming(t, log).Compiles}
		})
		fmt.Printf("%-10s %7.1f CPU s, %7.1f s\n", name, s.CPU, s.Wall)
		return s
	}
	cold := measure("cold", saved.path("cold"), "")
	var measured, corrected []float64
	var exportMB float64
	for i := 1; i <= shards; i++ {
		export := filepath.Join(saved.path("exports"), strconv.Itoa(i))
		shard := measure(fmt.Sprint("shard-", i), export, "", "--shard", fmt.Sprint(i, "/", shards))
		measured, corrected = append(measured, shard.CPU), append(corrected, shard.atSpeedOf(cold))
		info, err := os.Stat(filepath.Join(export, ccache.Archive))
		require.NoError(t, err)
		exportMB += float64(info.Size()) / 1e6
	}
	join := measure("join", saved.path("joined"), saved.path("exports"))

	compareShards("as measured", cold.CPU, measured, join.CPU)
	speedUp, work := compareShards("at the cold build's speed", cold.CPU, corrected, join.CPU)
	fmt.Printf("the exports have %.0f MB; the join alone is %.0f times as fast as cold\n", exportMB, cold.CPU/join.CPU)
	cmd("diff", "--recursive", "--brief", saved.path("cold"), saved.path("joined")).run(t)
	assert.GreaterOrEqual(t, speedUp, 6.0)
	assert.LessOrEqual(t, work, 1.15)
	saved.remove(t)
}
