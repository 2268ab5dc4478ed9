package registry_test

import (
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/cmdline"
	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/spec"
)

func assignments(t require.TestingT, line string, env map[string]string) ([]spec.Assignment, error) {
	r := cmdline.Valid(t, line)
	variables := &spec.Variables{Get: func(name string) string { return env[name] }}
	r.Of.ReadVariables(variables, r.Resolved)
	return variables.Result()
}

// read takes variables as "A=1 B=2", and returns the flags in the same form.
func read(t *testing.T, line, variables string) (string, error) {
	env := map[string]string{}
	for variable := range strings.FieldsSeq(variables) {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	flags, err := assignments(t, line, env)
	var words []string
	for _, flag := range flags {
		words = append(words, strings.TrimSuffix(flag.Flag+"="+flag.Value, "="))
	}
	return strings.Join(words, " "), err
}

func TestVariablesBecomeFlags(t *testing.T) {
	const stack, onAMac = "build-stack", "darwin/arm64 build-ggml --toolchain system"
	checkout := testkit.Write(t, t.TempDir(), map[string]string{"CMakeLists.txt": ""})
	for _, c := range []struct{ line, variables, flags string }{
		{stack, "LLAMACPP_VERSION=b1 WHISPERCPP_VERSION=v2 SDCPP_VERSION=m3", "llama-ref=b1 sd-ref=m3 whisper-ref=v2"},
		{stack + " --engines whisper", "LLAMACPP_VERSION=b1 SDCPP_VERSION=m3 SD_WEBP=1", "llama-ref=b1"},
		{stack, "SD_USE_VENDORED_GGML=0 SD_WEBP=1 SD_WEBM=ON", "webm webp"},
		{stack, "GGML_OPENMP=0 GGML_NATIVE=true GGML_METAL=0", "cpu=native no-openmp"},
		{stack, "GGML_OPENMP=1 GGML_CPU_ALL_VARIANTS=1", "cpu=all"},
		{
			stack, "GGML_BLAS=1 GGML_BLAS_VENDOR=OpenBLAS GGML_VULKAN=1",
			"backends=vulkan backends=blas blas-vendor=OpenBLAS",
		},
		{stack, "GGML_HIP=1 CMAKE_HIP_ARCHITECTURES=gfx942", "gpu-archs=gfx942 rocm"},
		{
			stack, "GGML_CUDA=1 CMAKE_CUDA_ARCHITECTURES=80;90 GGML_CUDA_FA_ALL_QUANTS=1",
			"cuda cuda-options=fa-all-quants gpu-archs=80;90",
		},
		{
			stack, "GGML_CUDA=1 GGML_CUDA_FORCE_CUBLAS=1 GGML_CUDA_PEER_MAX_BATCH_SIZE=9",
			"cuda cuda-options=force-cublas cuda-options=peer-max-batch-size=9",
		},
		{
			stack, "GGML_HIP=1 GGML_CUDA_FA_QUANTS=q8_0-q8_0;q4_0-q4_0,f16-q8_0",
			"cuda-options=fa-quants=q8_0-q8_0+q4_0-q4_0+f16-q8_0 rocm",
		},
		{
			stack, "GGML_CUDA=1 CMAKE_CUDA_COMPILER=/opt/nvcc",
			"cmake-args=-DCMAKE_CUDA_COMPILER=/opt/nvcc cuda toolchain=system",
		},
		{stack, "GGML_CUDA=0 CMAKE_CUDA_ARCHITECTURES=80 LLAMA_BIN_DIR=bin", ""},
		{
			"build-llama", "LLAMA_BUILD_CUDA=1 CMAKE_CUDA_ARCHITECTURES=86 SD_WEBP=1 LLAMA_SRC_DIR=" + checkout,
			"cuda gpu-archs=86 source=" + checkout,
		},
		{"build-stable-diffusion", "LLAMACPP_VERSION=b1 SDCPP_VERSION=m3 SD_USE_VENDORED_GGML=1", "ref=m3"},
		{onAMac, "GGML_METAL=1", ""},
		{onAMac, "GGML_METAL=0", "backends=blas"},
		{onAMac, "GGML_VULKAN=1", "backends=metal backends=vulkan backends=blas"},
		{
			"build-rocshmem",
			"ROCM_PATH=/r GPU_TARGETS=gfx942 RCCL_BUILD_JOBS=3 WORKDIR=/a RCCL_DEVICE_API_WORKDIR=/b GGML_CUDA=1",
			"gpu-archs=gfx942 jobs=3 output=/b/.ci-out/rocshmem rocm-path=/r source=/b",
		},
		{"build-sglang", "BUILD_TYPE=cublas12 MAX_JOBS=3", "cuda-version=12 profile=cuda"},
		{"build-sglang --rocm", "BUILD_TYPE=cublas12 FROM_SOURCE=1 MAX_JOBS=3", "from-source jobs=3"},
		{"build-libtorch --wheel any", "DESIRED_PYTHON=3.11", "output=libtorch"},
	} {
		got, err := read(t, c.line, c.variables)
		require.NoError(t, err, c.variables)
		assert.Equal(t, c.flags, got)
	}
}

func TestVariablesThatCannotBeFollowed(t *testing.T) {
	for _, c := range []struct{ line, variables, message string }{
		{"build-stack", "GGML_CUDA=maybe", `GGML_CUDA="maybe" is neither on nor off`},
		{"build-stack", "SD_USE_VENDORED_GGML=1", "alone with build-stable-diffusion"},
		{"build-stack", "GGML_NATIVE=1 GGML_CPU_ALL_VARIANTS=1", "exclude each other"},
		{"build-stable-diffusion", "SD_USE_VENDORED_GGML=0", "use build-stack --engines stable-diffusion"},
		{"build-sglang", "BUILD_PROFILE=tpu", "unsupported profile BUILD_PROFILE"},
		{"build-pytorch", "PACKAGE_TYPE=libtorch", "use build-libtorch"},
	} {
		_, err := read(t, c.line, c.variables)
		require.ErrorContains(t, err, c.message)
	}
}

func TestLinkerFlagsStayOneArgument(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		value := rapid.StringMatching(`[ -~\n]{1,20}`).Draw(t, "flags")
		flags, err := assignments(t, "build-llama", map[string]string{"LLAMA_CMAKE_SHARED_LINKER_FLAGS": value})
		require.NoError(t, err)
		words, err := shellquote.Split(flags[0].Value)
		require.NoError(t, err)
		assert.Equal(t, []string{"-DCMAKE_SHARED_LINKER_FLAGS=" + value}, words)
	})
}
