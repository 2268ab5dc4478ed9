package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/e2e/cmdline"
	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/engine/registry"
)

// checkThreads needs a tree of real ggml without OpenMP.
func checkThreads(t *testing.T, c consumer) {
	t.Helper()
	exe := c.viaPkgConfig(t, testdata("consumers", "threads.c"), "ggml")
	_, allowed, _ := strings.Cut(testkit.Read(t, "/proc/self/status"), "Cpus_allowed_list:\t")
	core := allowed[:strings.IndexAny(allowed, "-,\n")]
	c.emulator = slices.Concat([]string{"taskset", "-c", core}, c.emulator)
	assert.Contains(t, c.run(t, exe), "threads work")
}

func TestHeavyThreadsWithoutOpenMPShareACoreAndLast(t *testing.T) {
	t.Parallel()
	tree, _ := kiln("build-ggml", "--source", realGGML(t, "1.1.1"), "--no-openmp", "--shared", unoptimized).build(t)
	c := consumer{tree: tree}
	checkThreads(t, c)
	unload := c.viaPkgConfig(t, testdata("consumers", "unload.c"), "ggml-base")
	assert.Contains(t, c.run(t, unload), "no thread outlives its code")
	c.expect(t, "the work is aligned", testdata("consumers", "work-buffer.c"), "ggml")
}

func TestEachEditOfGGMLFindsItsPlaceOrIsReported(t *testing.T) {
	const pool = "src/ggml-cpu/ggml-cpu.c"
	recipe, settings := registry.Engines.CMake(engine.GGMLName), cmdline.Valid(t, "build-ggml --no-openmp").Settings
	for _, version := range ggmlVersions {
		source := t.TempDir()
		require.NoError(t, os.CopyFS(source, os.DirFS(realGGML(t, version))))
		project := &cmake.Project{Cache: []cmake.CacheEntry{{Name: "CMAKE_HOME_DIRECTORY", Value: source}}}
		original := testkit.Read(t, source, pool)
		require.NoError(t, recipe.Prepare(source, settings))
		assert.Empty(t, recipe.Remarks(project, settings), version)
		assert.Equal(t, 5, countMatches(`KILN_OPAQUE\w*\("`,
			testkit.Read(t, source, "src/ggml-cpu/llamafile/sgemm.cpp")))
		assert.Equal(t, 1, countMatches(`KILN_OPAQUE\("`, testkit.Read(t, source, "src/ggml-cpu/arch/x86/repack.cpp")))
		assert.Contains(t, testkit.Read(t, source, pool), "(uintptr_t) cplan->work_data % CACHE_LINE_SIZE")

		other := strings.NewReplacer("n_rounds", "rounds", "/*.wdata", "/*.data").Replace(original)
		testkit.Write(t, source, map[string]string{pool: other})
		require.NoError(t, recipe.Prepare(source, settings))
		assert.Equal(t, other, testkit.Read(t, source, pool))
		assert.Contains(t, strings.Join(recipe.Remarks(project, settings), ""), "does not know the thread pool")
	}
}
