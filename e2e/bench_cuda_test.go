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
	b, other, exports := newBench(t, oneArch...), newBench(t, oneArch...), t.TempDir()
	shards, compiles := b.shards(exports, 8)
	join, joined := other.join("the join", exports)
	projectTenArchs(t, compiles, sampleTenArchs(t, compiles), exportMB(t, filepath.Join(exports, "*")), join)

	b.clearCcache()
	built, saved := b.build("build-ggml", "--source", realGGML(t, "1.1.1")), t.TempDir()
	cold := report("CUDA, cold", b.seconds(built))
	speedUp, work := cold/(slices.Max(shards)+join), (sum(shards)+join)/cold
	fmt.Printf("  shards are %.2f times as fast, with %.3f times the work\n", speedUp, work)
	assert.GreaterOrEqual(t, speedUp, 6.0)
	assert.LessOrEqual(t, work, 1.15)

	report("export", b.seconds(kiln("cache", "export", "-o", saved)))
	fmt.Printf("  %.1f MB\n", exportMB(t, saved))
	warm, rebuilt := other.join("CUDA, import and build in another cache", saved)
	fmt.Printf("  %.0f times as fast as cold\n", cold/warm)
	assert.GreaterOrEqual(t, cold/warm, 100.0)

	for _, tree := range append(joined, rebuilt...) {
		cmd("diff", "--recursive", "--brief", filepath.Join(built.output(), "lib"), filepath.Join(tree, "lib")).run(t)
	}
}

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}

// exportMB returns the size of the cache exports in the directories that match a pattern.
func exportMB(t *testing.T, pattern string) (total float64) {
	archives, err := filepath.Glob(filepath.Join(pattern, ccache.Archive))
	require.NoError(t, err)
	require.NotEmpty(t, archives)
	for _, archive := range archives {
		info, err := os.Stat(archive)
		require.NoError(t, err)
		total += float64(info.Size()) / 1e6
	}
	return total
}

// timeWithFiles runs a build of ggml. It returns the seconds, and the timing that has each file's time.
func (b bench) timeWithFiles(build command) (float64, timing.Step) {
	start := time.Now()
	log := build.withArgs("--keep-work", "--timings").with(b.cacheEnv).run(b.t)
	return time.Since(start).Seconds(), keptTiming(b.t, log)
}

// shards runs the shards one after another, each from an empty ccache. It returns their seconds and all their compiles.
func (b bench) shards(exports string, count int) (seconds []float64, compiles []timing.Compile) {
	for i := 1; i <= count; i++ {
		b.clearCcache()
		which := fmt.Sprint(i, "/", count)
		shard := b.build("build-ggml", "--source", realGGML(b.t, "1.1.1"), "--shard", which)
		took, step := b.timeWithFiles(shard.withArgs("-o", filepath.Join(exports, strconv.Itoa(i))))
		seconds = append(seconds, report("shard "+which, took))
		compiles = append(compiles, step.Compiles...)
	}
	return seconds, compiles
}

// join times an import into an empty ccache and a build, which must compile nothing. It also returns the trees.
func (b bench) join(name, exports string) (seconds float64, trees []string) {
	times := timings{}
	for range 3 {
		b.clearCcache()
		again := b.build("build-ggml", "--source", uniqueGGML(b.t))
		start := time.Now()
		b.seconds(kiln("cache", "load", "--from", exports))
		log := again.with(b.cacheEnv).run(b.t)
		times.add(name, time.Since(start).Seconds())
		assertAllHits(b.t, log)
		trees = append(trees, again.output())
	}
	return times.best(name), trees
}
