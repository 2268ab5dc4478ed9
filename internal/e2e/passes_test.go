package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/e2e/testkit"
)

// checkEveryPass appends to a source one header for each condition, which only one of the compiler's passes meets.
// It then edits each header in turn, and requires a change in what read finds in the output. define is code
// that keeps the text MARK.
func checkEveryPass(t *testing.T, build command, source, define string, read func(string) string, passes ...string) {
	t.Helper()
	dir, name := filepath.Split(source)
	write := func(pass int, mark string) {
		testkit.Write(t, dir, map[string]string{fmt.Sprint("pass", pass, ".h"): `#define MARK "` + mark + "\"\n"})
	}
	for i, condition := range passes {
		appendTo(t, dir, name, fmt.Sprintf("#if %s\n#include \"pass%d.h\"\n#endif", condition, i))
		write(i, "the old mark")
	}
	appendTo(t, dir, name, "#ifndef MARK\n#define MARK \"no mark here\"\n#endif\n"+define)
	rebuild := func() (sum [sha256.Size]byte, misses int) {
		out, log := build.build(t)
		return sha256.Sum256([]byte(read(out))), compiled(log)
	}
	last, _ := rebuild()
	for i, condition := range passes {
		write(i, "the new mark")
		sum, _ := rebuild()
		assert.NotEqual(t, last, sum, "an edit for %s is lost", condition)
		last = sum
	}
	sum, misses := rebuild()
	assert.Equal(t, last, sum)
	assert.Zero(t, misses, "the objects are cached")
}

// gpuMarks keeps the text in the code of the device and of the host.
const gpuMarks = `__device__ char device_mark[] = MARK;
__global__ void use_mark(char ** out) { *out = device_mark; }
const char * host_mark() { return MARK; }`

func library(t *testing.T, name string) func(string) string {
	return func(out string) string { return testkit.Read(t, out, "lib", name) }
}

func checkEveryCUDAPass(t *testing.T, flags ...string) {
	source := overlay(t, "ggml-small")
	build := kiln("build-ggml", "--source", source, "--cuda", "--gpu-archs", "75,86-real").withArgs(flags...)
	checkEveryPass(t, build, filepath.Join(source, "src", "ggml-cuda.cu"), gpuMarks, library(t, "libggml-cuda.a"),
		"__CUDA_ARCH__ == 860", "!defined(__CUDA_ARCH__)")
}

func TestEditThatOnePassOfNVCCSeesReachesTheOutput(t *testing.T) {
	t.Parallel()
	checkEveryCUDAPass(t)
}

func TestHeavyEditThatOnePassOfTheSystemsNVCCSeesReachesTheOutput(t *testing.T) {
	t.Parallel()
	nvcc := filepath.Join(cudaToolkit(t, "12"), "bin", "nvcc")
	checkEveryCUDAPass(t, "--toolchain", "system", "--cmake-args", "-DCMAKE_CUDA_COMPILER="+nvcc)
}

func TestHeavyEditThatOneHalfOfAUniversalTreeSeesReachesTheOutput(t *testing.T) {
	t.Parallel()
	source := overlay(t, "ggml-small")
	checkEveryPass(t, kiln("build-ggml", "--source", source, "--platform", "darwin/universal"),
		filepath.Join(source, "src", "ggml.c"), "const char * mark = MARK;", library(t, "libggml-base.a"),
		"defined(__x86_64__)", "defined(__aarch64__)")
}

// kernelCounts returns a build's numbers of compiled and reused kernels.
func kernelCounts(t *testing.T, log string) (counts [2]int) {
	t.Helper()
	_, line, _ := strings.Cut(log, "\nkernels  ggml: ")
	_, err := fmt.Sscanf(line, "%d compiled, %d reused", &counts[0], &counts[1])
	require.NoError(t, err, log)
	return counts
}

func TestHeavyOnlyChangedKernelsAreCompiledOnAnyMachine(t *testing.T) {
	t.Parallel()
	first, second, source := newMachine(t), newMachine(t), overlay(t, "ggml-small")
	appendTo(t, source, "src/ggml-cuda.cu", only86)
	setOnly := func(value int) { testkit.Write(t, source, map[string]string{"src/only.h": fmt.Sprint(value)}) }
	setOnly(1)
	editHeader := func() {
		// This moves every line of the header.
		added := fmt.Sprintf("enum { GGML_OP_%d };\n", time.Now().UnixNano())
		testkit.Write(t, source, map[string]string{"include/ggml.h": added + testkit.Read(t, source, "include/ggml.h")})
	}
	build := kiln("build-ggml", "--source", source, "--cuda", "--gpu-archs", "75-virtual,86")
	counts := func(build command) [2]int {
		_, log := build.build(t)
		return kernelCounts(t, log)
	}
	onFirst, reused := build.with(first.cacheEnv), [2]int{0, 2}

	exports, logs := first.runShards(t, build, 1)
	assert.Equal(t, [2]int{2, 0}, kernelCounts(t, logs))
	editHeader()
	kiln("cache", "load", "--from", exports).with(second.cacheEnv).run(t)
	assert.Equal(t, reused, counts(build.with(second.cacheEnv)), "a shard has the kernels")
	assert.Equal(t, reused, counts(onFirst), "after an edit of a header")

	setOnly(2)
	assert.Equal(t, 1, onFirst.estimate(t).Misses)
	assert.Equal(t, [2]int{1, 1}, counts(onFirst), "after an edit for one architecture")

	testkit.Write(t, source, map[string]string{"src/elsewhere.h": ""})
	estimate := onFirst.estimate(t)
	assert.Equal(t, estimate.Files-1, estimate.Misses, "a new file is a miss for C and C++ only")

	// A build with a hit for the object must keep the kernels from ageing, and upload them.
	for _, name := range testkit.List(t, first.cache.Ccache()) {
		require.NoError(t, os.Chtimes(filepath.Join(first.cache.Ccache(), name), time.Time{}, time.Unix(1e9, 0)))
	}
	remote, saved := []string{"--ccache-remote", startRedis(t, loopback(t)).url()}, t.TempDir()
	login := ccache.CredentialsVariable + "=" + awkwardPassword
	_, log := onFirst.withArgs(remote...).with(login).build(t)
	assert.Contains(t, log, "CUDA 1/1")
	assert.Equal(t, reused, kernelCounts(t, log), "after a new file")
	kiln("cache", "export", "--max-days", "1", "-o", saved).with(first.cacheEnv).run(t)

	editHeader()
	kiln("cache", "load", "--from", saved).with(second.empty(t)).run(t)
	assert.Equal(t, reused, counts(build.with(second.cacheEnv)), "an export has the kernels")
	warm, log := build.withArgs(remote...).with(login, second.empty(t)).build(t)
	assert.Equal(t, reused, kernelCounts(t, log), "a remote has the kernels")
	log = kiln("reproduce", warm, "--source", source, "--no-cache", "--yes").with(second.cacheEnv).run(t)
	assert.Equal(t, [2]int{2, 0}, kernelCounts(t, log))
	assert.Contains(t, log, "\nidentical\n")
}
