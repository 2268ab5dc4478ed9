package fromenv

import (
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/manifest"
	"dagger/kiln/internal/target"
	"dagger/kiln/internal/testkit"
)

var allEngines = []string{"llama", "whisper", "stable-diffusion"}

func read(variables, command string, engines ...string) (string, error) {
	env := map[string]string{}
	for variable := range strings.FieldsSeq(variables) {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	flags, err := Read(func(name string) string { return env[name] }, manifest.Request{Command: command, Engines: engines})
	var words []string
	for _, flag := range flags {
		words = append(words, strings.TrimSuffix(flag.Name+"="+flag.Value, "="))
	}
	return strings.Join(words, " "), err
}

func TestStackVariables(t *testing.T) {
	for variables, want := range map[string]string{
		"LLAMACPP_VERSION=b1 WHISPERCPP_VERSION=v2 SDCPP_VERSION=m3":           "llama-ref=b1 sd-ref=m3 whisper-ref=v2",
		"SD_USE_VENDORED_GGML=0 SD_WEBP=1 SD_WEBM=ON":                          "webm webp",
		"GGML_OPENMP=0 GGML_NATIVE=true GGML_METAL=0":                          "cpu=native no-openmp",
		"GGML_OPENMP=1 GGML_CPU_ALL_VARIANTS=1":                                "cpu=all",
		"GGML_BLAS=1 GGML_BLAS_VENDOR=OpenBLAS GGML_VULKAN=1":                  "backends=vulkan backends=blas blas-vendor=OpenBLAS",
		"GGML_HIP=1 CMAKE_HIP_ARCHITECTURES=gfx942":                            "gpu-archs=gfx942 rocm",
		"GGML_CUDA=1 CMAKE_CUDA_ARCHITECTURES=80;90 GGML_CUDA_FA_ALL_QUANTS=1": "cuda cuda-options=fa-all-quants gpu-archs=80;90",
		"GGML_CUDA=1 GGML_CUDA_FORCE_CUBLAS=1 GGML_CUDA_PEER_MAX_BATCH_SIZE=9": "cuda cuda-options=force-cublas cuda-options=peer-max-batch-size=9",
		"GGML_CUDA=1 CMAKE_CUDA_COMPILER=/opt/nvcc":                            "cmake-args=-DCMAKE_CUDA_COMPILER=/opt/nvcc cuda toolchain=system",
		"GGML_CUDA=0 CMAKE_CUDA_ARCHITECTURES=80 LLAMA_BIN_DIR=bin":            "",
	} {
		got, err := read(variables, "build-stack", allEngines...)
		require.NoError(t, err, variables)
		assert.Equal(t, want, got)
	}
}

func TestSingleEngineVariables(t *testing.T) {
	checkout := testkit.Write(t, t.TempDir(), map[string]string{"CMakeLists.txt": ""})
	got, err := read("LLAMA_BUILD_CUDA=1 CMAKE_CUDA_ARCHITECTURES=86 SD_WEBP=1 LLAMA_SRC_DIR="+checkout, "build-llama", "llama")
	require.NoError(t, err)
	assert.Equal(t, "cuda gpu-archs=86 source="+checkout, got)

	got, err = read("LLAMACPP_VERSION=b1 SDCPP_VERSION=m3 SD_USE_VENDORED_GGML=1", "build-stable-diffusion", "stable-diffusion")
	require.NoError(t, err)
	assert.Equal(t, "ref=m3", got)
}

func TestBackendsThatAreOnByDefaultOnAMac(t *testing.T) {
	mac := manifest.Request{Command: "build-ggml"}
	mac.Target = target.Target{AppleSDK: true, Backends: []string{"blas", "metal"}}
	for variable, want := range map[[2]string][]string{
		{"GGML_METAL", "1"}: nil, {"GGML_METAL", "0"}: {"blas"}, {"GGML_VULKAN", "1"}: {"metal", "vulkan", "blas"},
	} {
		flags, err := Read(func(name string) string { return map[string]string{variable[0]: variable[1]}[name] }, mac)
		require.NoError(t, err)
		var got []string
		for _, flag := range flags {
			got = append(got, flag.Value)
		}
		assert.Equal(t, want, got, variable)
	}
}

func TestROCSHMEMVariables(t *testing.T) {
	got, err := read("ROCM_PATH=/r GPU_TARGETS=gfx942 RCCL_BUILD_JOBS=3 WORKDIR=/a RCCL_DEVICE_API_WORKDIR=/b GGML_CUDA=1", "build-rocshmem")
	require.NoError(t, err)
	assert.Equal(t, "gpu-archs=gfx942 jobs=3 output=/b/.ci-out/rocshmem rocm-path=/r source=/b", got)
}

func TestVariablesThatCannotBeFollowed(t *testing.T) {
	for variables, want := range map[string]string{
		"GGML_CUDA=maybe":                       `GGML_CUDA="maybe" is neither on nor off`,
		"SD_USE_VENDORED_GGML=1":                "alone with build-stable-diffusion",
		"GGML_NATIVE=1 GGML_CPU_ALL_VARIANTS=1": "exclude each other",
	} {
		_, err := read(variables, "build-stack", allEngines...)
		require.ErrorContains(t, err, want)
	}
	_, err := read("SD_USE_VENDORED_GGML=0", "build-stable-diffusion", "stable-diffusion")
	assert.ErrorContains(t, err, "use build-stack --engines stable-diffusion")
}

func TestLinkerFlagsStayOneArgument(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		env := map[string]string{"LLAMA_CMAKE_SHARED_LINKER_FLAGS": rapid.StringMatching(`[ -~\n]{1,20}`).Draw(t, "flags")}
		flags, err := Read(func(name string) string { return env[name] }, manifest.Request{Command: "build-llama", Engines: []string{"llama"}})
		require.NoError(t, err)
		words, err := shellquote.Split(flags[0].Value)
		require.NoError(t, err)
		assert.Equal(t, []string{"-DCMAKE_SHARED_LINKER_FLAGS=" + env["LLAMA_CMAKE_SHARED_LINKER_FLAGS"]}, words)
	})
}
