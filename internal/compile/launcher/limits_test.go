package launcher

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"dagger/kiln/internal/compile/jobs"
	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/sys/timing"
)

// logsItself is a ccache that logs when it starts and ends. The third argument is the object.
const logsItself = `echo "+$3" >>../log; sleep 0.3; echo "-$3" >>../log`

// together returns each set of objects that were being compiled at one time.
func together(t *testing.T, config Config) (sets [][]string) {
	var running []string
	for event := range strings.FieldsSeq(testkit.Read(t, config.Temp, "log")) {
		if object, started := strings.CutPrefix(event, "+"); started {
			running = append(running, object)
			sets = append(sets, slices.Clone(running))
		} else {
			running = slices.DeleteFunc(running, func(object string) bool { return object == event[1:] })
		}
	}
	return sets
}

func launchAll(t *testing.T, config Config, objects ...string) {
	var group errgroup.Group
	for _, object := range objects {
		group.Go(func() error {
			_, err := launch(config, "CXX c++ -o "+object)
			return err
		})
	}
	require.NoError(t, group.Wait())
}

func withMemory(t *testing.T, config Config, list ...jobs.Job) Config {
	config.Slots = t.TempDir()
	config.Memory = 4 * jobs.GiB
	config.MemoryPerJob = jobs.GiB
	config.Shares = filepath.Join(config.Temp, "shares")
	require.NoError(t, WriteShares(config.Shares, jobs.Schedule{Jobs: list}))
	return config
}

func TestCompilersShareTheMemoryAndOneThatIsTooLargeRunsAlone(t *testing.T) {
	config := withMemory(t, newConfig(t, logsItself),
		jobs.Job{Object: "large", Memory: 3 * jobs.GiB, Threads: 1},
		jobs.Job{Object: "huge", Memory: 9 * jobs.GiB, Threads: 1})
	launchAll(t, config, "a", "b", "large", "c", "d", "huge", "e", "f")
	sets := together(t, config)
	require.Len(t, sets, 8)
	most := 0
	for _, set := range sets {
		gibibytes := 0
		for _, object := range set {
			gibibytes += max(1, map[string]int{"large": 3, "huge": 4}[object])
		}
		assert.LessOrEqual(t, gibibytes, 4, set)
		most = max(most, len(set))
	}
	assert.Greater(t, most, 1)
}

func TestCompilerThatRanOutOfMemoryIsRunAgainAlone(t *testing.T) {
	for name, death := range map[string]string{
		"gcc":             "echo 'c++: fatal error: Killed signal terminated program cc1plus' >&2; exit 1",
		"clang in ccache": "exit 255",
		"ccache itself":   "kill -9 $$",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			script := fmt.Sprintf(`if [ $3 = greedy ] && mkdir ../once 2>/dev/null; then %s; fi; %s`, death, logsItself)
			config := withMemory(t, newConfig(t, script))
			launchAll(t, config, "a", "greedy", "b", "c")
			for _, set := range together(t, config) {
				assert.True(t, len(set) == 1 || !slices.Contains(set, "greedy"), set)
			}
			assert.Contains(t, testkit.Read(t, config.Temp, "log"), "-greedy")
		})
	}
}

func TestOrdinaryErrorIsPassedOnAndNotTriedAgain(t *testing.T) {
	config := withMemory(t, newConfig(t, "echo 'a.c:1:1: error: x is undeclared' >&2; exit 3"))
	output, err := launch(config, "C cc -o a.o")
	require.EqualError(t, err, "exit status 3")
	assert.Equal(t, "a.c:1:1: error: x is undeclared", output)
}

func TestThreadsAreOutsideTheCommandLineUnlessTheUserChoseThem(t *testing.T) {
	config := withMemory(t, newConfig(t, `echo "${NVCC_APPEND_FLAGS##*/} |" "$@"`),
		jobs.Job{Object: "a.o", Memory: jobs.GiB, Threads: 3})
	config.Timings = filepath.Join(config.Temp, "timings")
	output, err := launch(config, "CUDA nvcc -c a.cu -o a.o")
	require.NoError(t, err)
	assert.Equal(t, "--threads=3 | nvcc -c a.cu -o a.o", output)
	output, err = launch(config, "CUDA nvcc -t 2 -c a.cu -o a.o")
	require.NoError(t, err)
	assert.Equal(t, "| nvcc -t 2 -c a.cu -o a.o", output)

	compiles := timing.ReadCompiles(config.Timings)
	require.Len(t, compiles, 2)
	assert.Equal(t, "a.cu", compiles[0].Source)
	assert.Greater(t, compiles[0].Memory, int64(100_000))
}

func TestJobsAreTheLaunchersCompilesOnly(t *testing.T) {
	source := testkit.Write(t, t.TempDir(), map[string]string{"a dir/a.cu": "12345"})
	list := Jobs([]string{
		`"/my tools/kiln" launch CUDA nvcc "-DA=b c" -c "` + source + `/a dir/a.cu" -o "obj/a b.o"`,
		`/bin/kiln launch CXX c++ -o obj/ui.o -c /build/ui.cpp`,
		`cd /build && /bin/kiln launch HIP clang -c a.cpp -o /build/a.bc`,
		`echo don't launch anything`,
		`ar qc liba.a obj/ui.o`,
	}, source, "/build")
	require.Len(t, list, 2)
	assert.Equal(t, "-DA=b c", list[0].Command[4])
	list[0].Command, list[1].Command = nil, nil
	assert.Equal(t, []jobs.Job{
		{Object: "obj/a b.o", Source: "a dir/a.cu", Size: 5, Language: "CUDA"},
		{Object: "obj/ui.o", Source: "ui.cpp", Language: "CXX"},
	}, list)
}
