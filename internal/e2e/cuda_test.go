package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/images"
	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/target/toolchain"
)

// cudaToolkit installs a locked toolchain and returns its directory.
func cudaToolkit(t testing.TB, version string) string {
	t.Helper()
	needsToolchain(t)
	toolchain := kiln("toolchain", "--cuda", "--cuda-version", version)
	toolchain.run(t)
	return strings.TrimSpace(toolchain.withArgs("--", "printenv", "CUDA_PATH").run(t))
}

// gpuCode lists the machine code (sm_80.cubin) and PTX (sm_80.ptx) in a library.
func gpuCode(t testing.TB, toolkit, library string) []string {
	t.Helper()
	listing := cmd(filepath.Join(toolkit, "bin", "cuobjdump"), "--list-elf", "--list-ptx", library).run(t)
	code := regexp.MustCompile(`sm_\w+\.(cubin|ptx)`).FindAllString(listing, -1)
	slices.Sort(code)
	return slices.Compact(code)
}

func TestCUDAHasExactlyTheRequestedArchitecturesAndLinksWithNoDriver(t *testing.T) {
	for _, test := range []struct {
		name, version, library, driver string
		flags, code                    []string
	}{
		{
			"12 static", "12", "libggml-cuda.a", "525 or later; 575 for GPUs that have only PTX, such as sm_75",
			[]string{"--gpu-archs", "8.0,90-real,75-virtual"},
			[]string{"sm_75.ptx", "sm_80.cubin", "sm_80.ptx", "sm_90.cubin"},
		},
		{
			"12 shared", "12", "libggml-cuda.so", "550 or later",
			[]string{"--gpu-archs", "sm_86-real", "--shared", "--cmake-args", "-DCMAKE_CUDA_FLAGS=-compress-mode=size"},
			[]string{"sm_86.cubin"},
		},
		{
			"13 default", "13", "libggml-cuda.a", "580 or later; 590 for GPUs that have only PTX", nil,
			[]string{
				"sm_75.cubin", "sm_80.cubin", "sm_86.cubin", "sm_89.cubin", "sm_90.cubin", "sm_90.ptx",
				"sm_100.cubin", "sm_120a.cubin", "sm_121a.cubin",
			},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			build := kiln("build-llama", "--source", smallLlama(t), "--cuda", "--cuda-version", test.version)
			tree, log := build.withArgs(test.flags...).build(t)
			assert.Regexp(t, `ccache hits: C \d/2, C\+\+ \d/1, CUDA \d/1`, log)
			assert.Contains(t, log, "driver   NVIDIA "+test.driver+"\n")
			assert.Equal(t, strings.Fields(test.driver)[0], readManifest(t, tree).NVIDIADriver.Minimum)
			checkTree(t, tree)
			c := consumer{tree: tree, cuda: cudaToolkit(t, test.version)}
			assert.ElementsMatch(t, test.code, gpuCode(t, c.cuda, filepath.Join(tree, "lib", test.library)))
			assert.NotEmpty(t, readManifest(t, tree).Request.GPUArchs)
			c.checkComplete(t)
			c.expect(t, "square 9, 2 back ends", testdata("consumers", "llama.c"), "llama")
		})
	}
}

func TestListedArchitecturesMatchTheToolkit(t *testing.T) {
	t.Parallel()
	for _, image := range images.CUDA {
		cudaToolkit(t, image.CUDAVersion)
		tools, err := toolchain.Spec{Name: image.Name, CUDA: true}.Locate(t.Context(), sharedCache)
		require.NoError(t, err)
		archs, err := tools.CUDAArchs(t.Context())
		require.NoError(t, err)
		assert.Equal(t, archs, image.CUDAArchs, image.Name)
	}
}

func TestSystemToolkitIsQueriedForItsArchitectures(t *testing.T) {
	t.Parallel()
	nvcc := filepath.Join(cudaToolkit(t, "13"), "bin", "nvcc")
	log := kiln("build-ggml", "--source", smallGGML(), "--cuda", "--gpu-archs", "61", "--toolchain", "system",
		"--cmake-args", "-DCMAKE_CUDA_COMPILER="+nvcc, "-o", t.TempDir()).fail(t)
	assert.Contains(t, log, "does not know architecture 61: choose from 75 80")
	assert.NotContains(t, log, "compiler identification")
}

func TestDriverOfASystemToolkitIsRecordedAndOlderManifestsStillOpen(t *testing.T) {
	t.Parallel()
	bin := filepath.Join(cudaToolkit(t, "12"), "bin")
	compilers := fmt.Sprintf("-DCMAKE_CUDA_COMPILER=%[1]s/nvcc -DCMAKE_C_COMPILER=%[1]s/x86_64-conda-linux-gnu-gcc "+
		"-DCMAKE_CXX_COMPILER=%[1]s/x86_64-conda-linux-gnu-g++", bin)
	tree, log := kiln("build-ggml", "--source", smallGGML(), "--cuda", "--gpu-archs", "80-virtual",
		"--toolchain", "system", "--cmake-args", compilers).build(t)
	const line = "driver   NVIDIA 575 or later, since there is only PTX\n"
	assert.Contains(t, log, line)
	m := readManifest(t, tree)
	want := &manifest.NVIDIADriver{Minimum: "575", GPUs: map[string]string{"80": "575"}, PTX: "575"}
	assert.Equal(t, want, m.NVIDIADriver)

	older := filepath.Join(t.TempDir(), "older")
	cmd("cp", "-a", tree, older).run(t)
	testkit.Write(t, older, map[string]string{"include/older.h": ""})
	m.NVIDIADriver = nil
	require.NoError(t, m.Write(older))
	assert.Contains(t, kiln("verify", older).run(t), line)
	assert.Regexp(t, `NVIDIA driver\b.*575`, kiln("diff", older, tree).run(t))
}
