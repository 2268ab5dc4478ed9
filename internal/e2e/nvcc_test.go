package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/images"
	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/compile/launcher"
	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/timing"
)

// A whole build of ggml takes too long to repeat, so the tests in this file run the launcher on one file.

// cudaFile is one CUDA source, with its own empty ccache. The paths in its flags are relative to dir.
type cudaFile struct {
	t testing.TB
	// bin is the toolkit's directory of programs, and state has ccache's directory and the launcher's files.
	bin, dir, state string
	flags           []string
}

// ggmlsFlags is what ggml gives nvcc, in a copy of its source.
var ggmlsFlags = strings.Fields("-std=c++17 -O3 -DNDEBUG -use_fast_math -extended-lambda -Iinclude -Isrc")

func newCUDAFile(t testing.TB, version, dir, source string, flags ...string) cudaFile {
	t.Helper()
	bin := filepath.Join(cudaToolkit(t, version), "bin")
	flags = slices.Concat([]string{"-ccbin", filepath.Join(bin, "x86_64-conda-linux-gnu-g++")}, flags,
		[]string{"-c", source, "-o", "kernels.o"})
	return cudaFile{t, bin, dir, t.TempDir(), flags}
}

// smallKernels returns a copy of the fixture. Like a build's work directory, its path has no space.
func smallKernels(t testing.TB) string {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(testdata("kernels"))))
	return dir
}

func (f cudaFile) with(flags ...string) cudaFile {
	f.flags = slices.Concat(f.flags, flags)
	return f
}

// launch returns the launcher's command, with the variables that a build would set.
func (f cudaFile) launch(config launcher.Config) command {
	names := ccache.NewNames()
	require.NoError(f.t, names.AddHeaders(f.dir))
	config.Roots, config.Temp, config.Timings = []string{f.state}, f.state, filepath.Join(f.state, "timings")
	return kiln(launcher.Command, "CUDA", filepath.Join(f.bin, "nvcc")).withArgs(f.flags...).
		with(config.Env(), names.Env()).with(f.ccacheEnv()...).in(f.dir)
}

func (f cudaFile) ccache() string { return filepath.Join(f.bin, "ccache") }

func (f cudaFile) ccacheEnv() []string {
	return []string{"CCACHE_DIR=" + filepath.Join(f.state, "ccache"), "CCACHE_NOHASHDIR=1",
		"CCACHE_SLOPPINESS=include_file_ctime,include_file_mtime"}
}

func (f cudaFile) cached() command {
	return f.launch(launcher.Config{Ccache: f.ccache(), PinnedNVCC: true})
}

// object runs a compile, and returns the object's hash.
func (f cudaFile) object(compile command) string {
	f.t.Helper()
	compile.run(f.t)
	path := filepath.Join(f.dir, "kernels.o")
	defer os.Remove(path)
	sum, err := files.SHA256(path)
	require.NoError(f.t, err)
	return sum
}

// warm compiles the file as a build does.
func (f cudaFile) warm() (object string, kernels timing.Kernels) {
	f.t.Helper()
	object = f.object(f.cached())
	compiles := timing.ReadCompiles(filepath.Join(f.state, "timings"))
	return object, compiles[len(compiles)-1].Kernels
}

// plain has nvcc itself compile the file with the same flags: env stands in for ccache.
func (f cudaFile) plain() string {
	f.t.Helper()
	return f.object(f.launch(launcher.Config{Ccache: "env", PinnedNVCC: true}))
}

func archFlags(archs ...string) []string {
	var flags []string
	for _, arch := range archs {
		number, isVirtual := strings.CutSuffix(arch, "-virtual")
		number, isReal := strings.CutSuffix(number, "-real")
		code := "compute_" + number + ",sm_" + number
		if isVirtual {
			code = "compute_" + number
		} else if isReal {
			code = "sm_" + number
		}
		flags = append(flags, "--generate-code=arch=compute_"+number+",code=["+code+"]")
	}
	return flags
}

// tileKernels instantiates those of ggml's kernels for which plain nvcc gives several different outputs.
const tileKernels = `#include "ggml-cuda/fattn-tile.cuh"
#define TILE(a, b) (void *) flash_attn_tile<40, 40, a, b, false, GGML_TYPE_F16, GGML_TYPE_F16>
void * kernels[] = {TILE(2, 8), TILE(8, 4), TILE(4, 2), TILE(16, 1), TILE(8, 1)};
`

func TestHeavyNVCCGivesTheSameBytesForRealGGMLsKernels(t *testing.T) {
	for _, image := range images.CUDA {
		t.Run(image.Name, func(t *testing.T) {
			t.Parallel()
			dir := testkit.Write(t, uniqueGGML(t), map[string]string{"tile.cu": tileKernels})
			f := newCUDAFile(t, image.CUDAVersion, dir, "tile.cu", ggmlsFlags...).with("-arch=compute_90")
			want := f.plain()
			for range 4 {
				assert.Equal(t, want, f.object(f.cached().with("CCACHE_RECACHE=1")))
			}
		})
	}
}

func TestHeavyAnyFlagsGiveTheBytesOfPlainNVCC(t *testing.T) {
	for _, image := range images.CUDA {
		t.Run(image.Name, func(t *testing.T) {
			t.Parallel()
			// The value is how many kernels an edit of the host's code leaves to be reused.
			for flags, reused := range map[string]int{
				"-gencode arch=compute_80,code=sm_80 -gencode arch=compute_80,code=sm_86 --threads 2": 1,
				"-arch=compute_90 -g -Xptxas -v -maxrregcount=32":                                     1,
				"-gencode=arch=compute_100f,code=sm_100f -rdc=true":                                   1,
				"-arch=sm_86 -rdc=true -dlto":                                                         0,
				"-arch=sm_86 -lineinfo -src-in-ptx":                                                   0,
			} {
				f := newCUDAFile(t, image.CUDAVersion, smallKernels(t), "kernels.cu", strings.Fields(flags)...)
				f.warm()
				appendTo(t, f.dir, "kernels.cu", "static int added() { return 1; }")
				object, kernels := f.warm()
				assert.Equal(t, f.plain(), object, flags)
				assert.Equal(t, timing.Kernels{Compiled: 1 - reused, Reused: reused}, kernels, flags)
				// nvcc itself leaves the .ltoir file.
				assert.Subset(t, []string{"common.cuh", "kernels.cu", "kernels.o.ltoir"}, testkit.List(t, f.dir), flags)
			}
		})
	}
}

func TestHostCompilersFlagsAreInTheKey(t *testing.T) {
	t.Parallel()
	f := newCUDAFile(t, "12", smallKernels(t), "kernels.cu", "-arch=compute_86")
	first, _ := f.with("-Xcompiler", "-fno-function-sections").warm()
	second, _ := f.with("-Xcompiler", "-ffunction-sections").warm()
	assert.NotEqual(t, first, second)
}

func TestNVCCsMessagesReachTheUserWarmOrCold(t *testing.T) {
	t.Parallel()
	f := newCUDAFile(t, "12", smallKernels(t), "kernels.cu", "-arch=sm_70", "-Xptxas=-v")
	for _, added := range []string{"", "", "static int added() { return 1; }"} {
		appendTo(t, f.dir, "kernels.cu", added)
		log := f.cached().run(t)
		assert.Equal(t, 1, strings.Count(log, "nvcc warning : Support for offline compilation"), log)
		assert.Regexp(t, `ptxas info +: Used \d+ registers`, log)
		assert.NotContains(t, log, "kiln")
	}
	source := testkit.Read(t, f.dir, "kernels.cu")
	for added, want := range map[string]string{
		"#include \"missing.h\"": "missing.h: No such file",
		"__global__ void k() {\n#if __CUDA_ARCH__\nunknown();\n#endif\n}": `kernels.cu\(\d+\): error: .*"unknown"`,
		`__global__ void k() { asm("unknown;"); }`:                        `ptxas .*error.*unknown`,
		"struct big { int a[9000]; }; __global__ void k(big) {}":          `kernels.cu\(\d+\): .*Formal parameter`,
	} {
		testkit.Write(t, f.dir, map[string]string{"kernels.cu": source + added + "\n"})
		assert.Regexp(t, want, f.cached().fail(t))
	}
}

// only86 is a kernel that stores the content of only.h, for one architecture.
const only86 = `__global__ void only(int * out) {
#if __CUDA_ARCH__ == 860
    *out =
#include "only.h"
    ;
#endif
}`

// Earlier releases gave ccache the same command, and let it look at one pass.
func TestObjectThatWasKeyedOnOnePassIsNotUsed(t *testing.T) {
	t.Parallel()
	f := newCUDAFile(t, "12", smallKernels(t), "kernels.cu", archFlags("75-real", "86-real")...)
	appendTo(t, f.dir, "kernels.cu", only86)
	write := func(value string) { testkit.Write(t, f.dir, map[string]string{"only.h": value}) }
	write("1")
	compile := f.launch(launcher.Config{Ccache: f.ccache()})
	onePass := cmd(f.ccache(), filepath.Join(f.bin, "nvcc")).withArgs(f.flags...).with(compile.env...).in(f.dir)
	old := f.object(onePass)
	write("2")
	require.Equal(t, old, f.object(onePass), "ccache alone misses the edit")
	assert.NotEqual(t, old, f.object(compile))
}
