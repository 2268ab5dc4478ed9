//go:build bench

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/images"
	"dagger/kiln/internal/compile/launcher"
	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/target/backend"
)

// cudaSample has one file of each of ggml's three largest families of kernels, and one ordinary operator.
var cudaSample = []string{
	"template-instances/mmq-instance-q4_0.cu",
	"template-instances/fattn-mma-f16-instance-f16-f16-ncols1_1-ncols2_16.cu",
	"template-instances/mmf-instance-ncols_4.cu",
	"norm.cu",
}

// sampleTimes is one tool's CPU seconds for one file, before and after editHeaders.
type sampleTimes struct {
	Cold, Warm float64
	// Object is the hash of the cold object.
	Object string
}

func (s *sampleTimes) add(other sampleTimes) {
	s.Cold += other.Cold
	s.Warm += other.Warm
}

// editHeaders adds an op and an unused function. Each moves the lines below it.
func editHeaders(t *testing.T, ggml string) {
	for _, edit := range []struct{ file, before, text string }{
		{"include/ggml.h", "        GGML_OP_SQR,\n", "        GGML_OP_NEW,\n"},
		{
			"src/ggml-cuda/common.cuh", "static __device__ __forceinline__ int ggml_cuda_dp4a(",
			"static __device__ __forceinline__ int unused(int x) {\n    return 3 * x;\n}\n\n",
		},
	} {
		text := testkit.Read(t, ggml, edit.file)
		require.Contains(t, text, edit.before)
		text = strings.Replace(text, edit.before, edit.text+edit.before, 1)
		testkit.Write(t, ggml, map[string]string{edit.file: text})
	}
}

func timeCold(t *testing.T, f cudaFile, compile command) sampleTimes {
	seconds, _ := compile.cpuSeconds(t)
	object, err := files.SHA256(filepath.Join(f.dir, "kernels.o"))
	require.NoError(t, err)
	return sampleTimes{Cold: seconds, Object: object}
}

// timeNVCC has the flags that make nvcc's output reproducible, so that it compiles the same kernels as kiln.
func timeNVCC(t *testing.T, f cudaFile) sampleTimes {
	return timeCold(t, f, f.launch(launcher.Config{Ccache: "env", PinnedNVCC: true}))
}

func timeKiln(t *testing.T, f cudaFile) sampleTimes {
	times := timeCold(t, f, f.cached())
	editHeaders(t, f.dir)
	times.Warm, _ = f.cached().cpuSeconds(t)
	return times
}

func timeSccache(t *testing.T, f cudaFile) sampleTimes {
	cold, _ := sccacheSeconds(t, f)
	editHeaders(t, f.dir)
	warm, stats := sccacheSeconds(t, f)
	require.Regexp(t, `Cache hits \(CUBIN\) +[1-9]`, stats, "sccache must be at work")
	return sampleTimes{Cold: cold, Warm: warm}
}

// sccacheSeconds compiles through a server of its own, because the compilers are the server's children.
func sccacheSeconds(t *testing.T, f cudaFile) (seconds float64, stats string) {
	// A socket's path must be short.
	dir, err := os.MkdirTemp("", "sccache") //nolint:usetesting
	require.NoError(t, err)
	defer os.RemoveAll(dir)
	socket := filepath.Join(dir, "socket")
	sccache := cmd(filepath.Join(devDir, "sccache-0.11.0", "bin", "sccache")).in(f.dir).
		with("SCCACHE_DIR="+filepath.Join(f.state, "sccache"), "SCCACHE_SERVER_UDS="+socket, "SCCACHE_IDLE_TIMEOUT=0")
	server := sccache.with("SCCACHE_START_SERVER=1", "SCCACHE_NO_DAEMON=1").exec(t)
	require.NoError(t, server.Start(), "`make bench-cuda` installs sccache")
	require.Eventually(t, func() bool { return files.Exists(os.DirFS(dir), "socket") }, time.Minute, time.Second/10)
	seconds, _ = sccache.withArgs(filepath.Join(f.bin, "nvcc")).withArgs(f.flags...).cpuSeconds(t)
	stats = sccache.withArgs("--stop-server").run(t)
	require.NoError(t, server.Wait())
	return seconds + cpuSeconds(server.ProcessState), stats
}

// sampleRun is one tool on one file.
type sampleRun struct {
	tool, source string
	time         func(*testing.T, cudaFile) sampleTimes
	result       *sampleTimes
}

// sideBySide does the runs at the same time, as far as there are cores.
func sideBySide(t *testing.T, saved pieces, name string, runs ...sampleRun) {
	archs := archFlags(backend.DefaultCUDAArchs(images.CUDA12.CUDAArchs)...)
	require.True(t, t.Run(name, func(t *testing.T) {
		for _, run := range runs {
			t.Run(run.tool, func(t *testing.T) {
				t.Parallel()
				*run.result = piece(t, saved, run.tool+"-"+filepath.Base(run.source), func() sampleTimes {
					f := newCUDAFile(t, "12", uniqueGGML(t), "src/ggml-cuda/"+run.source, ggmlsFlags...)
					return run.time(t, f.with(archs...).with("-compress-mode=size", "-Xcompiler=-fPIC"))
				})
			})
		}
	}))
}

// TestCUDASample compiles the sample for the default architectures.
func TestCUDASample(t *testing.T) {
	saved := newPieces(t)
	results := make([]struct{ nvcc, kiln, sccache sampleTimes }, len(cudaSample))
	var sccacheRuns []sampleRun
	for i, source := range cudaSample {
		r := &results[i]
		// A shared machine's speed drifts by more than the 5% between these two, so they run at the same time.
		sideBySide(t, saved, fmt.Sprint(i),
			sampleRun{"nvcc", source, timeNVCC, &r.nvcc}, sampleRun{"kiln", source, timeKiln, &r.kiln})
		assert.Equal(t, r.nvcc.Object, r.kiln.Object, "kiln's object must be nvcc's")
		sccacheRuns = append(sccacheRuns, sampleRun{"sccache", source, timeSccache, &r.sccache})
	}
	sideBySide(t, saved, "peer", sccacheRuns...)

	const row = "%-60s %7.1f %7.1f %7.1f %7.1f %7.1f\n"
	fmt.Printf("%-60s %7s %15s %15s\n", "CPU seconds, cold and after the edits", "nvcc", "kiln", "sccache")
	var nvcc, kiln, sccache sampleTimes
	for i, r := range results {
		fmt.Printf(row, filepath.Base(cudaSample[i]),
			r.nvcc.Cold, r.kiln.Cold, r.kiln.Warm, r.sccache.Cold, r.sccache.Warm)
		nvcc.add(r.nvcc)
		kiln.add(r.kiln)
		sccache.add(r.sccache)
	}
	fmt.Printf(row, "in all", nvcc.Cold, kiln.Cold, kiln.Warm, sccache.Cold, sccache.Warm)
	fmt.Printf("cold, kiln takes %.3f times as long as nvcc\n", kiln.Cold/nvcc.Cold)
	fmt.Printf("after the edits, kiln is %.2f times as fast as cold, and %.2f times as fast as sccache\n",
		kiln.Cold/kiln.Warm, sccache.Warm/kiln.Warm)
	assert.LessOrEqual(t, kiln.Cold/nvcc.Cold, 1.05)
	assert.GreaterOrEqual(t, kiln.Cold/kiln.Warm, 3.0)
	assert.GreaterOrEqual(t, sccache.Warm/kiln.Warm, 2.0)
	saved.remove(t)
}
