package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/sys/cache"
)

func TestHeavyProgramFromAPullRequestWithScriptVariables(t *testing.T) {
	t.Parallel()
	source, out := smallLlama(t), filepath.Join(t.TempDir(), "bin dir")
	push := func() string {
		head := testkit.Commit(t, source)
		testkit.Git(t, source, "update-ref", "refs/pull/24423/head", head)
		return head
	}
	build := kiln("build-llama", "--repo", source, "--ref", "pull/24423/head", "--programs", "llama-diffusion-cli",
		"--gpu-archs", "80", "--from-env")
	build = build.with(
		"LLAMA_BIN_DIR="+out,
		"LLAMA_BUILD_CUDA=true",
		"CMAKE_BUILD_PARALLEL=1",
		"LLAMA_SRC_DIR="+filepath.Join(t.TempDir(), "not cloned yet"),
		"LLAMA_CMAKE_EXTRA_ARGS=-DLLAMA_BUILD_NUMBER=7",
		"LLAMA_CMAKE_EXE_LINKER_FLAGS=-Wl,--defsym,first=1 -Wl,--defsym,second=2",
	)
	toolkit := cudaToolkit(t, "12")
	c, exe := consumer{tree: out, cuda: toolkit}, filepath.Join(out, "bin", "llama-diffusion-cli")

	head := push()
	log := build.run(t)
	assert.Contains(t, log, "--from-env: --cuda --jobs 1 --output '"+out+"' --cmake-args ")
	assert.Contains(t, log, "compiling, 1 at a time")
	assert.Contains(t, c.run(t, exe), "diffusion b7-"+head[:9]+": 16, 2 back ends")
	assert.Regexp(t, `(?s) A first\n.* A second\n`, cmd("nm", exe).run(t))

	log = build.run(t)
	assert.Contains(t, log, "is up to date")
	assert.NotContains(t, log, "[ggml]")

	require.NoError(t, os.WriteFile(exe, []byte("an old binary"), 0o755))
	assert.Contains(t, build.fail(t), "bin/llama-diffusion-cli")
	require.NoError(t, os.Remove(exe))
	assert.NotContains(t, build.run(t), "is up to date")
	checkTree(t, out)

	head = push()
	build.run(t)
	assert.Contains(t, c.run(t, exe), head[:9])
}

func TestDryRunPrintsTheBuildsCommandsAndTouchesNothing(t *testing.T) {
	t.Parallel()
	unused, out := filepath.Join(devDir, "never-created-by-a-dry-run"), filepath.Join(t.TempDir(), "out")
	plan := kiln("build-stack", "--dry-run", "--from-env", "-o", out).with(
		cache.Variable+"="+unused, "PATH="+t.TempDir(),
		"WHISPERCPP_VERSION=v1.8.3", "GGML_CUDA=1", "GGML_CUDA_FORCE_MMQ=ON", "GGML_OPENMP=0",
	).run(t)
	assert.NoDirExists(t, unused)
	assert.NoDirExists(t, out)
	for pattern, times := range map[string]int{
		`^git ls-remote -- \S+ (b9318|v1.8.3|master-650-1ceb5bd) `: 3,
		`^git .* fetch `:                        3,
		`^git .* read-tree `:                    3,
		`/cuda-nvcc-12.* \| micromamba create `: 1,
		`^\S+/cmake -S `:                        4,
		`^\S+/ninja -C `:                        4,
		`-DGGML_OPENMP=OFF .*-DGGML_CUDA=ON .*-DGGML_CUDA_FORCE_MMQ=ON`: 1,
	} {
		assert.Equal(t, times, countMatches("(?m)"+pattern, plan), "%s in\n%s", pattern, plan)
	}
}

func TestDryRunPrintsTheExactCommandThatRuns(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	source := smallLlama(t)
	appendTo(t, source, "CMakeLists.txt", `message(FATAL_ERROR "so that kiln prints the command")`)
	cacheEnv, _ := newCache(t)
	build := kiln("build-llama", "--source", source, "--toolchain", "system", "--cmake-args", `-DX="a b"`,
		"-o", t.TempDir()).with(cacheEnv)
	ran := regexp.MustCompile(`command: (.*)`).FindStringSubmatch(build.fail(t))[1]
	assert.Contains(t, strings.Split(build.withArgs("--dry-run").run(t), "\n"), ran)
	words, err := shellquote.Split(ran)
	require.NoError(t, err)
	assert.Contains(t, words, "-DX=a b")
}

func TestHeavyCUDATuningReachesRealGGMLsKernels(t *testing.T) {
	t.Parallel()
	// The configure step is enough to show nvcc's definitions, so the source prints the definitions and stops.
	definitions := func(version, options string) string {
		source := llamaSource(t, "2026", realGGML(t, version))
		appendTo(t, source, "ggml/CMakeLists.txt", `
			get_directory_property(definitions DIRECTORY src/ggml-cuda COMPILE_DEFINITIONS)
			message(FATAL_ERROR "${definitions}")`)
		_, printed, _ := strings.Cut(tuningError(t, source, options), "error: ")
		return printed
	}
	older := definitions("0.17.0", "force-mmq,fa-all-quants")
	for _, definition := range []string{"GGML_CUDA_USE_GRAPHS", "GGML_CUDA_FORCE_MMQ", "GGML_CUDA_FA_ALL_QUANTS"} {
		assert.Contains(t, older, definition)
	}
	compiled := regexp.MustCompile(`GGML_CUDA_FA_\w+=1`)
	assert.ElementsMatch(t,
		[]string{"GGML_CUDA_FA_F16_F16=1", "GGML_CUDA_FA_Q8_0_Q4_0=1", "GGML_CUDA_FA_Q8_0_Q8_0=1"},
		compiled.FindAllString(definitions("1.1.1", "fa-quants=Q8_0-Q8_0+q8_0-q4_0"), -1))
}

func TestCUDATuningThatRealGGMLWouldIgnoreIsRefused(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ version, options, refusal string }{
		{"1.1.1", "peer-max-batch-size=256", "no option GGML_CUDA_PEER_MAX_BATCH_SIZE: drop peer-max-batch-size=256"},
		{"0.17.0", "peer-max-batch-size=256", "declares GGML_CUDA_PEER_MAX_BATCH_SIZE, but its CUDA backend ignores"},
		{"0.17.0", "fa-quants=q8_0-q8_0", "no option GGML_CUDA_FA_QUANTS: drop fa-quants=q8_0-q8_0"},
		{"1.1.1", "fa-quants=q4_k-q8_0", "choose from q4_0, q4_1, q5_0, q5_1, q8_0, bf16, f16, f8_e4m3"},
	} {
		assert.Contains(t, tuningError(t, realGGML(t, c.version), c.options), c.refusal)
	}
}

// tuningError returns the error of a CUDA build that must fail.
func tuningError(t *testing.T, source, options string) string {
	t.Helper()
	build := kiln("build-ggml", "--source", source, "--cuda", "--gpu-archs", "80", "--cuda-options", options)
	return finalError(t, build.withArgs("-o", t.TempDir()).fail(t))
}
