package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/timing"
)

// uncached returns a comment that makes ccache miss a file in depend mode, and so in ggml's step.
func uncached() string { return "// " + rand.Text() }

// keptTiming returns the timing of ggml's compiles, from the log of a build with --keep-work.
func keptTiming(t testing.TB, log string) timing.Step {
	t.Helper()
	_, kept, found := strings.Cut(log, "\nkept     ")
	require.True(t, found, log)
	kept, _, _ = strings.Cut(kept, "\n")
	t.Cleanup(func() { os.RemoveAll(kept) })
	step, err := files.ReadJSON[timing.Step](filepath.Join(kept, "timings", "ggml"))
	require.NoError(t, err)
	return step
}

func TestLongestCompilesStartFirst(t *testing.T) {
	t.Parallel()
	source := overlay(t, "ggml-small")
	// kiln expects a larger file to take longer. Ninja alone would start with the first file of the base library.
	for name, kilobytes := range map[string]int{"a small.cpp": 50, "b$large.cpp": 300, "c.cpp": 150} {
		testkit.Write(t, source, map[string]string{name: strings.Repeat("// filler\n", kilobytes*100)})
	}
	appendTo(t, source, "CMakeLists.txt", `target_sources(ggml PRIVATE "a small.cpp" "b$large.cpp" c.cpp)`)
	_, log := kiln("build-ggml", "--source", source, "--shared", "--jobs", "1", "--keep-work").build(t)
	var order []string
	for _, compile := range keptTiming(t, log).Compiles {
		order = append(order, filepath.Base(compile.Source))
	}
	require.Len(t, order, 6)
	assert.Equal(t, []string{"b$large.cpp", "c.cpp", "a small.cpp"}, order[:3])
}

func TestCompilerKilledForMemoryIsRunAgainAlone(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	s := newSandbox(t)
	compiler := filepath.Join(t.TempDir(), "c++")
	// The file dies as often as the wrapper's count says. ccache itself also tries twice.
	script := `#!/bin/sh
case "$*" in *ggml-backend-reg.cpp*)
  echo >>"$0.tries"
  [ "$(wc -l <"$0.tries")" -gt "$(cat "$0.deaths")" ] || {
    echo "c++: fatal error: Killed signal terminated program cc1plus" >&2; exit 1; }
esac
exec /usr/bin/c++ "$@"
`
	require.NoError(t, os.WriteFile(compiler, []byte(script), syscall.S_IRWXU))
	build := s.buildSource("--cmake-args", "-DCMAKE_CXX_COMPILER="+compiler)
	dies := func(times string) command {
		testkit.Write(t, filepath.Dir(compiler), map[string]string{"c++.deaths": times, "c++.tries": ""})
		return build
	}
	assert.Contains(t, finalError(t, dies("99").fail(t)), "even with no other compiler running: give the machine")
	assert.Contains(t, dies("2").run(t), "the source/src/ggml-backend-reg.cpp ran out of memory, so it runs again")
	verifiedFiles(t, s.out)
}

func TestNVCCsThreadsChangeNeitherTheBytesNorTheKey(t *testing.T) {
	for _, version := range []string{"12", "13"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			source := overlay(t, "ggml-small")
			appendTo(t, source, "src/ggml-cuda.cu", fmt.Sprintf("const char * unique = %q;", rand.Text()))
			build := kiln("build-ggml", "--source", source,
				"--cuda", "--cuda-version", version, "--gpu-archs", "80,86,90")
			running := build.withArgs("--jobs", "3", "-o", filepath.Join(t.TempDir(), "out"))
			needsToolchain(t)
			process, sawThreads := running.start(t), false
			process.until(func() bool {
				sawThreads = sawThreads || anyEnvironmentHas(" --threads=")
				return false
			})
			require.True(t, process.ProcessState.Success(), process.log(t))
			assert.True(t, sawThreads)

			_, log := build.withArgs("--jobs", "1").build(t)
			assert.Contains(t, log, "CUDA 1/1")
			log = kiln("reproduce", running.output(), "--source", source, "--no-cache", "--jobs", "1", "--yes").run(t)
			assert.Contains(t, log, "CUDA 0/1")
		})
	}
}

func anyEnvironmentHas(text string) bool {
	paths, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range paths {
		environment, _ := os.ReadFile(path)
		if strings.Contains(string(environment), text) {
			return true
		}
	}
	return false
}

func TestLongBuildIsAnnouncedOnlyWhileItsFilesAreNotCached(t *testing.T) {
	t.Parallel()
	source := overlay(t, "ggml-small")
	// kiln expects each of these large files to take 16 s.
	for i := range 20 {
		name := fmt.Sprintf("large%d.cpp", i)
		testkit.Write(t, source, map[string]string{name: strings.Repeat("// filler\n", 50_000) + uncached()})
		appendTo(t, source, "CMakeLists.txt", "target_sources(ggml PRIVATE "+name+")")
	}
	build := kiln("build-ggml", "--source", source, "--jobs", "1", "--timings")
	_, log := build.build(t)
	assert.Regexp(t, `(?s)\] 2\d of 23 files are not cached, which takes roughly 5 min.*--shard I/N.*compiling`, log)
	assert.NotContains(t, log, "Building C")
	assert.Regexp(t, `(?s)\nwrote .*\nggml .* configuring [\d.]+ s, compiling .*\nC\+\+ +21 .*\nslowest files`, log)
	_, log = build.build(t)
	assert.NotContains(t, log, "not cached")
	assert.Contains(t, log, "C 2/2, C++ 21/21", "asking ccache is not counted as a compile")
}

func TestTerminalShowsABarAndThenTheUsualSummary(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	s := newSandbox(t)
	header := newBlockingHeader(t, s.source, smallCXX)
	build := s.buildSource()
	onTerminal := cmd("script", "-qfec", shellquote.Join(build.args...), "/dev/null").with(build.env...)
	process := onTerminal.with("CI=", "TERM=xterm", "SHELL=/bin/sh").start(t)
	process.await(t, func() bool { return strings.Contains(process.log(t), "] 2 of 3 files, 0 cached") })
	// The compiler reads the end of the pipe, and then finds a plain file if it comes back.
	var pipe *os.File
	process.await(t, func() bool {
		pipe, _ = os.OpenFile(string(header), os.O_WRONLY|syscall.O_NONBLOCK, 0)
		return pipe != nil
	})
	header.unblock(t)
	require.NoError(t, pipe.Close())
	<-process.ended
	log := strings.ReplaceAll(process.log(t), "\r", "")
	assert.Regexp(t, `\nggml +\[#*-+\] 2 of 3 files, 0 cached`, log)
	assert.NotContains(t, log, "compiler identification")
	last := log[strings.LastIndex(log, "\x1b[J")+len("\x1b[J"):]
	assert.Regexp(t, `^ggml source  done in .*\nggml  +built in .*\ntree  +done in .*\n\nbuilt    ggml from`, last)
}

func TestToolchainIsInstalledWhileTheSourceIsFetched(t *testing.T) {
	t.Parallel()
	m, source := newMachine(t), overlay(t, "ggml-small")
	testkit.Commit(t, source)
	// The server answers the look-ups of the ref and its tags, and holds back the fetch until the toolchain is being
	// installed.
	var lookUps atomic.Int32
	server := testkit.ServeGit(t, source, nil, func(_ http.ResponseWriter, r *http.Request) bool {
		isFetch := r.Method == http.MethodGet && lookUps.Add(1) > 2
		for isFetch && r.Context().Err() == nil && !files.Exists(os.DirFS(m.cache.Toolchains()), ".") {
			time.Sleep(10 * time.Millisecond)
		}
		return true
	})
	_, log := kiln("build-ggml", "--repo", server.URL+"/.git", "--ref", "main").with(m.cacheEnv).build(t)
	assert.Contains(t, log, "[toolchain] installing cpu-")
	assert.Greater(t, lookUps.Load(), int32(2))
}
