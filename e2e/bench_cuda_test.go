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

	"dagger/kiln/internal/ccache"
	"dagger/kiln/internal/timing"
)

var oneArch = []string{"--cuda", "--cuda-version", "13", "--gpu-archs", "90"}

func TestBenchCUDA(t *testing.T) {
	b, saved := newBench(t, oneArch...), t.TempDir()
	built := b.build("build-ggml", "--source", realGGML(t, "1.1.1"))
	cold, perFile := b.timeWithFiles(built)
	report("CUDA, cold", cold)
	report("export", b.seconds(kiln("cache", "export", "-o", saved)))
	fmt.Printf("  %.1f MB\n", exportMB(t, saved))

	other := newBench(t, oneArch...)
	ratio := cold / other.join("CUDA, import and build in another cache", saved, built.output())
	fmt.Printf("  %.0f times as fast as cold\n", ratio)
	assert.GreaterOrEqual(t, ratio, 100.0)

	exports := t.TempDir()
	shards := b.shards(exports, 8)
	join := other.join("the join", exports, built.output())
	speedUp, work := cold/(slices.Max(shards)+join), (sum(shards)+join)/cold
	fmt.Printf("  %.2f times as fast as cold, with %.3f times the work\n", speedUp, work)
	assert.GreaterOrEqual(t, speedUp, 6.0)
	assert.LessOrEqual(t, work, 1.15)

	projectTenArchs(t, perFile, exportMB(t, saved), join)
}

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}

func exportMB(t *testing.T, dir string) float64 {
	archive, err := os.Stat(filepath.Join(dir, ccache.Archive))
	require.NoError(t, err)
	return float64(archive.Size()) / 1e6
}

// timeWithFiles runs a build of ggml. It returns the seconds, and the timing that has each file's time.
func (b bench) timeWithFiles(build command) (float64, timing.Step) {
	start := time.Now()
	log := build.withArgs("--keep-work", "--timings").with(b.cacheEnv).run(b.t)
	return time.Since(start).Seconds(), keptTiming(b.t, log)
}

// shards runs the shards one after another, each from an empty ccache, and returns their seconds.
func (b bench) shards(exports string, count int) (seconds []float64) {
	for i := 1; i <= count; i++ {
		b.clearCcache()
		which := fmt.Sprint(i, "/", count)
		shard := b.build("build-ggml", "--source", realGGML(b.t, "1.1.1"), "--shard", which)
		shard = shard.withArgs("-o", filepath.Join(exports, strconv.Itoa(i)))
		seconds = append(seconds, report("shard "+which, b.seconds(shard)))
	}
	return seconds
}

// join times an import into an empty ccache and a build, which must compile nothing and give the libraries of want.
func (b bench) join(name, exports, want string) float64 {
	times := timings{}
	for range 3 {
		b.clearCcache()
		again := b.build("build-ggml", "--source", uniqueGGML(b.t))
		start := time.Now()
		b.seconds(kiln("cache", "load", "--from", exports))
		log := again.with(b.cacheEnv).run(b.t)
		times.add(name, time.Since(start).Seconds())
		assertAllHits(b.t, log)
		cmd("diff", "--recursive", "--brief", filepath.Join(want, "lib"), filepath.Join(again.output(), "lib")).run(b.t)
	}
	return times.best(name)
}
