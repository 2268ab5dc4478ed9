//go:build bench

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/target/platform"
)

// decoderFor builds real ggml, and returns the command of testdata/consumers/decoder.c on it.
func decoderFor(t *testing.T, cpu string, flags ...string) command {
	tree, _ := kiln("build-ggml", "--source", realGGML(t, "1.1.1"), "--cpu", cpu).withArgs(flags...).build(t)
	c := consumer{tree: tree}
	switch {
	case slices.Contains(flags, "musl"):
		c = muslConsumer(tree)
	case slices.Equal(flags, forWindows):
		c = windowsConsumer(t, tree)
	}
	exe := c.viaPkgConfig(t, testdata("consumers", "decoder.c"), "ggml")
	return cmd(append(c.emulator, exe)...)
}

// phase is one line of the decoder's input.
type phase struct {
	name            string
	tokens, threads int
}

// A decoder is started again after a few turns, because the memory that a process gets changes its speed.
const turnsPerStart = 3

// The numbers of starts for a goal that is a few percent below the reference, and for a looser one.
const (
	closeRace = 21
	roughRace = 7
)

// race returns each decoder's speeds in each phase, turn by turn.
func race(t *testing.T, decoders map[string]command, starts int, phases []phase, args ...string,
) map[phase]map[string][]float64 {
	names, random := slices.Sorted(maps.Keys(decoders)), rand.New(rand.NewPCG(1, 2))
	shuffled := func() []string {
		random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		return names
	}
	speeds := map[phase]map[string][]float64{}
	for _, p := range phases {
		speeds[p] = map[string][]float64{}
	}
	for range starts {
		running := map[string]runningDecoder{}
		for _, name := range shuffled() {
			running[name] = startDecoder(t, decoders[name].withArgs(args...))
		}
		for range turnsPerStart {
			for _, p := range phases {
				for _, name := range shuffled() {
					speeds[p][name] = append(speeds[p][name], running[name].speed(t, p))
				}
			}
		}
		for _, d := range running {
			require.NoError(t, d.in.Close())
			require.NoError(t, d.wait())
		}
	}
	return speeds
}

type runningDecoder struct {
	in   io.WriteCloser
	out  *bufio.Reader
	wait func() error
}

// startDecoder returns once the weights are ready.
func startDecoder(t *testing.T, c command) runningDecoder {
	process := c.exec(t)
	in, err := process.StdinPipe()
	require.NoError(t, err)
	out, err := process.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, process.Start())
	d := runningDecoder{in, bufio.NewReader(out), process.Wait}
	d.speed(t, phase{tokens: 1, threads: 1})
	return d
}

func (d runningDecoder) speed(t *testing.T, p phase) (tokensPerSecond float64) {
	// The last decoder's threads still spin.
	time.Sleep(12 * time.Millisecond)
	_, err := fmt.Fprintln(d.in, p.tokens, p.threads)
	require.NoError(t, err)
	_, err = fmt.Fscanln(d.out, &tokensPerSecond)
	require.NoError(t, err)
	return tokensPerSecond
}

// eachModel races the decoders on each size and type of weights. kiln's tuning was chosen on the smaller size alone.
func eachModel(t *testing.T, decoders map[string]command, threads, starts int,
	judge func(*testing.T, map[string][]float64),
) {
	phases := []phase{{"prompt", 64, threads}, {"generation", 1, threads}}
	for _, size := range [][]string{{"768", "12"}, {"2048", "3"}} {
		for _, weights := range []string{"q4_0", "q4_K", "q8_0", "bf16"} {
			t.Run(size[0]+"/"+weights, func(t *testing.T) {
				speeds := race(t, decoders, starts, phases, append([]string{weights}, size...)...)
				for _, p := range phases {
					t.Run(p.name, func(t *testing.T) { judge(t, speeds[p]) })
				}
			})
		}
	}
}

// expectSpeeds prints and checks the speed of each other decoder as a share of the reference's.
func expectSpeeds(t *testing.T, speeds map[string][]float64, reference string, goals map[string]float64) {
	fmt.Printf("%-62s %-12s %6.0f tokens/s", t.Name(), reference, median(speeds[reference]))
	for _, name := range slices.Sorted(maps.Keys(goals)) {
		ratio := medianRatio(speeds[name], speeds[reference])
		fmt.Printf(", %s %3.0f%%", name, 100*ratio)
		assert.GreaterOrEqual(t, ratio, goals[name], name)
	}
	fmt.Println()
}

func defaultAndBestLevel() string { return platform.Default.DefaultCPU + "," + bestPortableLevel() }

func TestBenchSeveralLevels(t *testing.T) {
	const several = "several levels"
	singles := []string{platform.Native, platform.Default.DefaultCPU, bestPortableLevel()}
	decoders := map[string]command{several: decoderFor(t, "baseline,"+defaultAndBestLevel())}
	for _, level := range singles {
		decoders[level] = decoderFor(t, level)
	}
	eachModel(t, decoders, runtime.NumCPU(), closeRace, func(t *testing.T, speeds map[string][]float64) {
		fastest := singles[0]
		for _, level := range singles {
			if medianRatio(speeds[level], speeds[fastest]) > 1 {
				fastest = level
			}
		}
		expectSpeeds(t, speeds, fastest, map[string]float64{several: 0.97, platform.Default.DefaultCPU: 0})
	})
}

func TestBenchTreesWithoutOpenMP(t *testing.T) {
	const reference = "glibc"
	levels := defaultAndBestLevel()
	decoders := map[string]command{
		reference: decoderFor(t, levels), "no-openmp": decoderFor(t, levels, "--no-openmp"),
		"musl": decoderFor(t, levels, "--libc", "musl"), "wine": decoderFor(t, levels, forWindows...),
	}
	compare := func(t *testing.T, level string, threads, starts int, goal float64) {
		forced := map[string]command{}
		for name, decoder := range decoders {
			forced[name] = decoder.with("KILN_CPU_LEVEL=" + level)
		}
		eachModel(t, forced, threads, starts, func(t *testing.T, speeds map[string][]float64) {
			expectSpeeds(t, speeds, reference, map[string]float64{"no-openmp": goal, "musl": goal, "wine": goal})
		})
	}
	for _, level := range platform.Default.LevelsIn(levels) {
		t.Run(level.Name, func(t *testing.T) { compare(t, level.Name, runtime.NumCPU(), closeRace, 0.95) })
	}
	t.Run("twice the threads", func(t *testing.T) { compare(t, "", 2*runtime.NumCPU(), roughRace, 0.5) })
}
