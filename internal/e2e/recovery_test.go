package e2e

import (
	"crypto/rand"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/sys/cache"
)

// sandbox is a small ggml source with its own cache and output directory. A sandbox builds with the system toolchain,
// so that nothing has to be installed.
type sandbox struct {
	source, out, cacheEnv string
	cache                 cache.Dir
}

func newSandbox(t *testing.T) sandbox {
	t.Helper()
	s := sandbox{source: overlay(t, "ggml-small"), out: filepath.Join(t.TempDir(), "out")}
	s.cacheEnv, s.cache = newCache(t)
	return s
}

func (s sandbox) kiln(args ...string) command {
	return kiln(args...).with(s.cacheEnv, "PATH=/usr/bin:/bin")
}

func (s sandbox) build(flags ...string) command {
	return s.kiln(append([]string{"build-ggml", "--toolchain", "system", "-o", s.out}, flags...)...)
}

func (s sandbox) buildSource(flags ...string) command {
	return s.build(append(flags, "--source", s.source)...)
}

func verifiedFiles(t testing.TB, tree string) []manifest.File {
	t.Helper()
	found, err := manifest.Scan(tree)
	require.NoError(t, err)
	require.Equal(t, readManifest(t, tree).Files, found)
	return found
}

const smallCXX = "src/ggml-backend-reg.cpp"

func TestStoppedBuildLeavesTheLastOutputAndNoCompiler(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	s := newSandbox(t)
	s.buildSource().run(t)
	last := verifiedFiles(t, s.out)
	header := newBlockingHeader(t, s.source, smallCXX)
	appendTo(t, s.source, smallCXX, "int changed;")

	for _, way := range []struct {
		name   string
		signal syscall.Signal
		group  bool
	}{
		{"Ctrl-C", syscall.SIGINT, true}, {"kill", syscall.SIGTERM, false}, {"closed terminal", syscall.SIGHUP, true},
		{"kill -9", syscall.SIGKILL, false}, {"kill -9 of the group", syscall.SIGKILL, true},
	} {
		t.Run(way.name, func(t *testing.T) {
			build := s.buildSource().start(t)
			build.await(t, func() bool { return header.isOpen(t) })
			require.Contains(t, slices.Collect(maps.Values(processesWith(string(s.cache)))), "cc1plus")
			build.stop(t, way.signal, way.group)
			expectNoneRunning(t, string(s.cache))
			assert.Equal(t, last, verifiedFiles(t, s.out))
			if way.signal == syscall.SIGINT || way.signal == syscall.SIGTERM {
				assert.Equal(t, "kiln: interrupted\n", finalError(t, build.log(t)))
				assert.Equal(t, 130, build.ProcessState.ExitCode())
			}
		})
	}
	header.unblock(t)
	s.buildSource().run(t)
	assert.NotEqual(t, last, verifiedFiles(t, s.out))
}

func TestHeavyStoppedWheelBuildLeavesNoCompiler(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	source, out := pytorchSource(t, "scikit-build"), filepath.Join(t.TempDir(), "out")
	header := newBlockingHeader(t, source, "aten/Parallel.cpp")
	build := kiln("build-pytorch", "--source", source, "--python", "3.12", "-o", out).start(t)
	build.await(t, func() bool { return header.isOpen(t) })
	// Other tests share the cache, so this test identifies its compiler by the header that the compiler has open.
	readers := func() (count int) {
		descriptors, _ := filepath.Glob("/proc/[0-9]*/fd/*")
		for _, descriptor := range descriptors {
			file, _ := os.Readlink(descriptor)
			isOwn := strings.HasPrefix(descriptor, "/proc/"+strconv.Itoa(os.Getpid())+"/")
			if file == string(header) && !isOwn {
				count++
			}
		}
		return count
	}
	build.await(t, func() bool { return readers() > 0 })
	build.stop(t, syscall.SIGTERM, false)
	assert.Zero(t, readers())
	assert.NoDirExists(t, out)
}

func TestCompilerKilledForMemoryIsReportedWithTheJobsToUse(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	s := newSandbox(t)
	header := newBlockingHeader(t, s.source, smallCXX)
	for jobs, want := range map[string]string{
		"6": "with 6 running at once: run again with --jobs 3",
		"1": "even with --jobs 1: give the machine",
	} {
		build := s.buildSource("--jobs", jobs).start(t)
		// Kill the compiler as the kernel does when memory runs out. ccache retries after the first kill.
		build.until(func() bool {
			if header.isOpen(t) {
				for pid, name := range processesWith(string(s.cache)) {
					if name == "cc1plus" {
						_ = syscall.Kill(pid, syscall.SIGKILL)
					}
				}
			}
			return false
		})
		assert.Regexp(t, `error: .*Killed.*\n  the compiler ran out of memory, `+want, finalError(t, build.log(t)))
	}
	header.unblock(t)
	s.buildSource("--jobs", "3").run(t)
}

func TestInterruptedFetchIsRetried(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	s := newSandbox(t)
	// Add enough files that git keeps a pack file, and enough bytes that the server can send half of the pack.
	for i := range 200 {
		testkit.Write(t, s.source, map[string]string{"docs/" + strconv.Itoa(i): rand.Text()})
	}
	noise := make([]byte, 1<<20)
	_, _ = rand.Read(noise)
	head := testkit.Commit(t, testkit.Write(t, s.source, map[string]string{"noise": string(noise)}))
	origin, err := url.Parse(testkit.ServeGit(t, s.source, nil, nil).URL)
	require.NoError(t, err)
	var hang, drop atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		response := httptest.NewRecorder()
		httputil.NewSingleHostReverseProxy(origin).ServeHTTP(response, r)
		maps.Copy(w.Header(), response.Header())
		body := response.Body.Bytes()
		if len(body) < len(noise) || !hang.Load() && !drop.Swap(false) {
			_, _ = w.Write(body)
			return
		}
		_, _ = w.Write(body[:len(body)/2])
		if hang.Load() {
			<-r.Context().Done()
		}
		panic(http.ErrAbortHandler)
	}))
	t.Cleanup(server.Close)
	build := s.build("--repo", server.URL+"/.git", "--ref", "main")
	unfinished := func() []string {
		packs, _ := filepath.Glob(filepath.Join(s.cache.Git(), "*", "objects", "pack", "tmp_*"))
		return packs
	}

	hang.Store(true)
	killed := build.start(t)
	killed.await(t, func() bool { return len(unfinished()) > 0 })
	killed.stop(t, syscall.SIGKILL, true)
	expectNoneRunning(t, server.URL)
	require.NotEmpty(t, unfinished())

	hang.Store(false)
	build.run(t)
	assert.Equal(t, head, readManifest(t, s.out).Sources[0].Commit)
	assert.Empty(t, unfinished())

	require.NoError(t, os.RemoveAll(s.cache.Git()))
	drop.Store(true)
	assert.Regexp(t, `(?s)trying again in 1s.*wrote`, build.run(t))
}

func TestHeavyInterruptedToolchainInstallIsRetried(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	cacheEnv, dir := newCache(t)
	require.NoError(t, os.Remove(dir.Packages()))
	build := kiln("build-ggml", "--source", smallGGML(), "-o", filepath.Join(t.TempDir(), "out")).with(cacheEnv)
	for _, pattern := range []string{
		"packages/*/*/*/*/gcc_impl_*.conda", "packages/*/*/*/*/gcc_impl_*/bin", "toolchains/cpu-*/conda-meta/*.json",
	} {
		killed := build.start(t)
		killed.await(t, func() bool {
			// micromamba stores its downloads either in a directory for each channel or in one flat directory.
			nested, _ := filepath.Glob(filepath.Join(string(dir), pattern))
			flat, _ := filepath.Glob(filepath.Join(string(dir), strings.Replace(pattern, "*/*/*/*/", "", 1)))
			return len(nested)+len(flat) > 0
		})
		killed.stop(t, syscall.SIGKILL, false)
		expectNoneRunning(t, string(dir))
	}
	assert.Contains(t, build.run(t), "installing cpu-")
	whole, _ := kiln("build-ggml", "--source", smallGGML()).build(t)
	assert.Equal(t, verifiedFiles(t, whole), verifiedFiles(t, build.output()))
}

func TestConcurrentBuildsShareAnEmptyCacheAndAnOutput(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	s := newSandbox(t)
	testkit.Commit(t, s.source)
	outs := []string{s.out, s.out, filepath.Join(filepath.Dir(s.out), "other")}
	var builds []backgroundProcess
	for _, out := range outs {
		build := kiln("build-ggml", "--repo", s.source, "--ref", "main", "-o", out).with(s.cacheEnv)
		builds = append(builds, build.start(t))
	}
	builds[0].await(t, func() bool { return strings.Contains(builds[0].log(t), "[ggml ref]") })
	assert.Contains(t, s.kiln("cache", "prune").fail(t), "a build is using the cache")
	s.kiln("cache", "export", "-o", t.TempDir()).run(t)

	var logs string
	for _, build := range builds {
		<-build.ended
		require.True(t, build.ProcessState.Success(), build.log(t))
		logs += build.log(t)
	}
	assert.Equal(t, 1, strings.Count(logs, "installing cpu-"))
	assert.Equal(t, 1, strings.Count(logs, "] fetching "))
	assert.Equal(t, verifiedFiles(t, outs[0]), verifiedFiles(t, outs[2]))
	beside, err := os.ReadDir(filepath.Dir(s.out))
	require.NoError(t, err)
	assert.Len(t, beside, 2)
}
