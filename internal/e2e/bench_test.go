//go:build bench

package e2e

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/sys/cache"
)

var benchJobs = strconv.Itoa(runtime.NumCPU())

// bench is a cache with the toolchain installed and an empty ccache, so that no timing includes an install.
type bench struct {
	t         *testing.T
	cacheEnv  string
	cache     cache.Dir
	toolchain []string
}

func newBench(t *testing.T, toolchain ...string) bench {
	b := bench{t: t, toolchain: toolchain}
	b.cacheEnv, b.cache = newCache(t)
	b.seconds(b.build("build-ggml", "--source", smallGGML()))
	b.clearCcache()
	return b
}

func (b bench) clearCcache() { require.NoError(b.t, os.RemoveAll(b.cache.Ccache())) }

func (b bench) build(args ...string) command {
	return kiln(slices.Concat(args, b.toolchain, []string{"--jobs", benchJobs, "-o", b.t.TempDir()})...)
}

func (b bench) seconds(commands ...command) float64 {
	start := time.Now()
	for _, c := range commands {
		c.with(b.cacheEnv).run(b.t)
	}
	return time.Since(start).Seconds()
}

// plain times CMake and Ninja without kiln, using the same compiler, instruction sets, libraries and job count.
func (b bench) plain(source string, options []string, targets ...string) float64 {
	build := b.t.TempDir()
	configure := kiln("toolchain", "--", "cmake", "-S", source, "-B", build, "-G", "Ninja",
		"-DCMAKE_BUILD_TYPE=Release", "-DBUILD_SHARED_LIBS=OFF", "-DCMAKE_POSITION_INDEPENDENT_CODE=ON",
		"-DGGML_NATIVE=OFF", "-DGGML_CCACHE=OFF")
	compile := kiln("toolchain", "--", "ninja", "-C", build, "-j", benchJobs)
	return b.seconds(configure.withArgs(options...), compile.withArgs(targets...))
}

// timings maps the name of a measurement to its time in each round, in seconds.
type timings map[string][]float64

func (r timings) add(name string, seconds float64) { r[name] = append(r[name], seconds) }

// best prints the times of a measurement and returns the shortest, because other load on the machine only adds time.
func (r timings) best(name string) float64 {
	best := slices.Min(r[name])
	fmt.Printf("%-44s %7.2f s of %.2f\n", name, best, r[name])
	return best
}

func report(name string, seconds float64) float64 { return timings{name: {seconds}}.best(name) }

func TestBenchGGML(t *testing.T) {
	b, times := newBench(t), timings{}
	const (
		plain     = "CMake and Ninja"
		cold      = "kiln, cold"
		unchanged = "kiln, in another directory"
		audit     = "the audit alone"
	)
	plainOptions := []string{"-DGGML_BUILD_TESTS=OFF", "-DGGML_BUILD_EXAMPLES=OFF", "-DGGML_LLAMAFILE=ON"}
	// The edited files are a backend interface, the core, and the file that is slowest to compile.
	edits := []string{"src/ggml-backend.cpp", "src/ggml.c", "src/ggml-cpu/ops.cpp"}
	for range 5 {
		times.add(plain, b.plain(realGGML(t, "1.1.1"), plainOptions))
		b.clearCcache()
		build := b.build("build-ggml", "--source", realGGML(t, "1.1.1"))
		times.add(cold, b.seconds(build))
		times.add(audit, b.seconds(kiln("verify", "--run", build.output())))
		times.add(unchanged, b.seconds(b.build("build-ggml", "--source", uniqueGGML(t))))
		for _, file := range edits {
			source := uniqueGGML(t)
			appendTo(t, source, file, "int ggml_edited = 1;")
			times.add("kiln, after an edit of "+file, b.seconds(b.build("build-ggml", "--source", source)))
		}
	}
	plainTime, coldTime := times.best(plain), times.best(cold)
	fmt.Printf("  %.3f times the plain build\n", coldTime/plainTime)
	assert.LessOrEqual(t, coldTime/plainTime, 1.1)
	assert.Less(t, times.best(audit)/coldTime, 0.09)
	times.best(unchanged)
	for i, file := range edits {
		ratio := coldTime / times.best("kiln, after an edit of "+file)
		fmt.Printf("  %.1f times as fast as cold\n", ratio)
		// The slowest file alone takes more than an eighth of the build time, with any build tool.
		if i < len(edits)-1 {
			assert.GreaterOrEqual(t, ratio, 8.0, file)
		}
	}
}

func TestBenchStack(t *testing.T) {
	b, ggml := newBench(t), realGGML(t, "1.1.1")
	llama, whisper, sd := llamaSource(t, "2026", ggml), fixture(t, ggml, "whisper"), sdSource(t, "650", ggml)
	llamaOptions := []string{
		"-DLLAMA_BUILD_TESTS=OFF", "-DLLAMA_BUILD_SERVER=OFF", "-DLLAMA_BUILD_APP=OFF", "-DLLAMA_OPENSSL=OFF",
	}
	sdOptions := []string{"-DSD_BUILD_EXAMPLES=OFF", "-DSD_WEBP=OFF", "-DSD_WEBM=OFF"}
	three := report("CMake: llama.cpp", b.plain(llama, llamaOptions, "llama-common", "mtmd"))
	three += report("CMake: whisper.cpp", b.plain(whisper, []string{"-DWHISPER_BUILD_TESTS=OFF"}, "common"))
	three += report("CMake: stable-diffusion.cpp", b.plain(sd, sdOptions, "stable-diffusion"))
	build := b.build("build-stack", "--llama-source", llama, "--whisper-source", whisper, "--sd-source", sd)
	stack := report("kiln build-stack", b.seconds(build))
	fmt.Printf("  %.2f times as fast as the three together, %.1f s\n", three/stack, three)
	assert.GreaterOrEqual(t, three/stack, 2.3)
}

// TestBenchFiles times builds in which every object is a ccache hit, so that only kiln's own work grows with the file
// count. A fifth of the files are headers that are copied to the output, and each build replaces the previous output.
func TestBenchFiles(t *testing.T) {
	b, times, counts := newBench(t), timings{}, []int{500, 5000, 50000}
	var last float64
	for _, count := range counts {
		source, name := llamaSource(t, "2026", realGGML(t, "1.1.1")), fmt.Sprintf("kiln, with %d more files", count)
		for i := range count {
			dir := []string{"include", "ggml/docs/%d", "docs/%d", "examples/more/%d", "models/%d"}[i%5]
			dir = strings.ReplaceAll(dir, "%d", strconv.Itoa(i/250))
			header := fmt.Sprintf("%s/more%d.h", dir, i)
			testkit.Write(t, source, map[string]string{header: strings.Repeat(fmt.Sprintf("// file %d\n", i), 300)})
		}
		build := b.build("build-llama", "--source", source)
		b.seconds(build)
		for range 3 {
			appendTo(t, source, "CMakeLists.txt", "# again")
			times.add(name, b.seconds(build))
		}
		seconds := times.best(name)
		if last > 0 {
			fmt.Printf("  %.1f times that with a tenth\n", seconds/last)
			assert.LessOrEqual(t, seconds/last, 10.0)
		}
		last = seconds
	}
}
