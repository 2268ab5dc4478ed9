package ggml

import (
	"bytes"
	_ "embed"
	"os"
	"path/filepath"
	"regexp"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/spec"
)

// computeFile has the thread pool, and the code that plans and runs a graph.
const computeFile = "src/ggml-cpu/ggml-cpu.c"

//go:embed threads.c.txt
var threadsCode string

// threadEdits connect ggml's thread pool to threadsCode.
var threadEdits = []edit{
	{
		regexp.MustCompile(`(?m)^struct ggml_threadpool \{`),
		`static int kiln_pause(uint64_t); ` +
			`static void kiln_wait_at_barrier(struct ggml_threadpool *, int); ` +
			`static void kiln_wake_barrier(struct ggml_threadpool *); $0`,
	},
	{
		regexp.MustCompile(`atomic_int +(GGML_CACHE_ALIGN +)?n_barrier_passed;`),
		`$0 atomic_int kiln_sleepers; int kiln_size, kiln_owner;`,
	},
	{regexp.MustCompile(`threadpool->n_barrier_passed *= 0;`), `$0 threadpool->kiln_sleepers = 0;`},
	{
		regexp.MustCompile(`atomic_fetch_add_explicit\(&tp->n_barrier_passed, 1, memory_order_seq_cst\);`),
		`$0 kiln_wake_barrier(tp);`,
	},
	{
		regexp.MustCompile(
			`(&tp->n_barrier_passed, memory_order_relaxed\) == n_passed\) \{\s*)ggml_thread_cpu_relax\(\);`),
		`${1}kiln_wait_at_barrier(tp, n_passed);`,
	},
	{
		regexp.MustCompile(`(i < n_rounds; i\+\+\) \{\s*(//.*\s*)*)ggml_thread_cpu_relax\(\);`),
		`${1}i += kiln_pause(i) - 1;`,
	},
	{
		regexp.MustCompile(`(?m)^enum ggml_status ggml_graph_compute\(`),
		`static enum ggml_status kiln_upstream_graph_compute(`,
	},
}

// mendThreads makes ggml's own threads give way to each other, and last from one graph to the next. It leaves a pool
// alone unless every edit has exactly one place.
func mendThreads(dir string, s spec.Settings) error {
	if s.OpenMP {
		return nil
	}
	return editSource(dir, computeFile, func(original []byte) ([]byte, error) {
		if text, isApplied := applyAllOrNone(threadEdits, original); isApplied {
			return append(text, threadsCode...), nil
		}
		return original, nil
	})
}

// remarks reports a thread pool that mendThreads did not know.
func remarks(project *cmake.Project, s spec.Settings) []string {
	text, err := os.ReadFile(filepath.Join(project.Value("CMAKE_HOME_DIRECTORY"), computeFile))
	if s.OpenMP || err != nil || bytes.HasSuffix(text, []byte(threadsCode)) {
		return nil
	}
	return []string{"kiln does not know the thread pool in this " + computeFile + " and left it as it is: " +
		"it may be very slow with more threads than free cores"}
}
