package e2e

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// goldenDryRuns maps the name of a golden file to a command line, which the test runs with --dry-run.
// The platforms that a command does not support are in goldenRefusals.
var goldenDryRuns = map[string]string{
	"ggml":           "kiln build-ggml",
	"ggml-arm64":     "kiln build-ggml --platform linux/arm64",
	"ggml-macos":     "kiln build-ggml --platform darwin/arm64",
	"llama":          "kiln build-llama",
	"llama-arm64":    "kiln build-llama --platform linux/arm64",
	"llama-macos":    "kiln build-llama --platform darwin/arm64",
	"whisper":        "kiln build-whisper",
	"whisper-arm64":  "kiln build-whisper --platform linux/arm64",
	"whisper-macos":  "kiln build-whisper --platform darwin/arm64",
	"sd":             "kiln build-stable-diffusion",
	"sd-arm64":       "kiln build-stable-diffusion --platform linux/arm64",
	"sd-macos":       "kiln build-stable-diffusion --platform darwin/arm64",
	"stack":          "kiln build-stack",
	"stack-arm64":    "kiln build-stack --platform linux/arm64",
	"stack-macos":    "kiln build-stack --platform darwin/arm64",
	"pytorch":        "kiln build-pytorch",
	"pytorch-macos":  "kiln build-pytorch --platform darwin/arm64",
	"libtorch":       "kiln build-libtorch",
	"libtorch-macos": "kiln build-libtorch --platform darwin/arm64",
	"rocshmem":       "kiln build-rocshmem --rocm-path $ROOT/rocm",
	"sglang":         "kiln build-sglang",

	"pytorch-shard":      "kiln build-pytorch --shard 2/3",
	"stack-shard":        "kiln build-stack --engines llama,whisper --shard 2/3",
	"ggml-estimate":      "kiln build-ggml --estimate --ref master --commits ggml=" + strings.Repeat("a", 40),
	"ggml-cpu-all":       "kiln build-ggml --cpu all",
	"ggml-cpu-all-arm64": "kiln build-ggml --cpu all --platform linux/arm64",
	"ggml-cpu-amx":       "kiln build-ggml --cpu amx --no-openmp",
	"ggml-cpu-avx512":    "kiln build-ggml --platform linux/amd64/v4",
	"ggml-cpu-baseline":  "kiln build-ggml --source ggml --cpu baseline --programs test-backend-ops,simple-ctx",
	"ggml-cpu-native":    "kiln build-ggml --cpu native --toolchain system",
	"ggml-blas":          "kiln build-ggml --backends blas",
	"ggml-blas-arm64":    "kiln build-ggml --backends blas --platform linux/arm64 --cpu baseline",
	"ggml-blas-mkl":      "kiln build-ggml --backends blas --blas-vendor Intel10_64_dyn",
	"ggml-opencl":        "kiln build-ggml --backends opencl",
	"ggml-sycl":          "kiln build-ggml --backends sycl --cmake-args -DMKL_ROOT=$ROOT/oneapi/mkl/latest",
	"ggml-vulkan":        "kiln build-ggml --backends vulkan",
	"ggml-cuda-system":   "kiln build-ggml --cuda --toolchain system",
	"ggml-cuda-and-rocm": "kiln build-ggml --cuda --rocm --rocm-path $ROOT/rocm --cpu all --toolchain system",
	"llama-cuda":         "kiln build-llama --cuda",
	"llama-cuda13":       "kiln build-llama --cuda --cuda-version 13 --gpu-archs 90-real,8.6",
	"llama-cuda-bundle":  "kiln build-llama --cuda --cuda-runtime bundle --shared",
	"llama-cuda-pip":     "kiln build-llama --cuda --cuda-runtime pip --programs llama-cli",
	"llama-programs":     "kiln build-llama --ref pull/12/head --programs llama-cli,llama-server --server --openssl",
	"llama-shared":       "kiln build-llama --source llama --shared",
	"llama-web-ui":       "kiln build-llama --ref v1.2.3 --cmake-args '-D LLAMA_BUILD_UI=OFF -Wno-dev'",
	"llama-debug": "kiln build-llama --build-type debug --sanitize undefined,address --visibility default " +
		"--backends rpc --cpu avx512-bf16 --llama-version b9000",
	"sd-webm":             "kiln build-stable-diffusion --webm --programs sd-cli --backends vulkan --shared",
	"stack-macos-sdk":     "kiln build-stack --platform darwin/arm64 --macos-sdk sdk --macos-version 14 --shared",
	"stack-rocm":          "kiln build-stack --rocm --rocm-path $ROOT/rocm --gpu-archs gfx942,gfx90a:xnack-",
	"stack-whisper-alone": "kiln build-stack --engines whisper --llama-source llama --whisper-source whisper",
	"stack-programs": "kiln build-stack --cpu all --programs llama-server,whisper-cli,sd-cli " +
		`--cmake-args "-DWHISPER_X=1 -DSD_X=1 -DCMAKE_C_FLAGS='-g -O2'"`,
	"rocshmem-mpi": "kiln build-rocshmem --source rocshmem --rocm-path $ROOT/rocm --mpi $ROOT/mpi " +
		"--gpu-archs gfx942,gfx90a --toolchain system",

	"sglang-cpu-from-source":    "kiln build-sglang --source sglang --from-source --python 3.13",
	"sglang-cuda":               "kiln build-sglang --cuda",
	"sglang-cuda-from-source":   "kiln build-sglang --cuda --from-source",
	"sglang-cuda12":             "kiln build-sglang --cuda --cuda-version 12",
	"sglang-cuda12-from-source": "kiln build-sglang --cuda --cuda-version 12 --from-source",
	"sglang-cuda-index":         "kiln build-sglang --cuda --index-url https://me:s3cret@index.invalid/simple",
	"sglang-intel":              "kiln build-sglang --profile intel",
	"sglang-intel-from-source":  "kiln build-sglang --profile intel --from-source --wheelhouse wheels",
	"sglang-rocm":               "kiln build-sglang --rocm",
	"sglang-rocm-from-source":   "kiln build-sglang --rocm --from-source --rocm-path $ROOT/rocm",
	"pytorch-macos-sdk":         "kiln build-pytorch --platform darwin/arm64 --macos-sdk sdk --macos-version 14",
	"pytorch-pythons":           "kiln build-pytorch --source pytorch --python 3.10,3.14t",
	"pytorch-system":            "kiln build-pytorch --version 2.9.0 --toolchain system",
	"libtorch-wheel":            "kiln build-libtorch --wheel wheels/torch-1.0-py3-none-any.whl",

	"from-env-llama": "LLAMA_SRC_DIR=$ROOT/llama LLAMA_BIN_DIR=out LLAMA_BUILD_CUDA=1 CMAKE_BUILD_PARALLEL=7 " +
		"LLAMA_CMAKE_EXTRA_ARGS=-DX=1 LLAMA_CMAKE_EXE_LINKER_FLAGS='-s -Wl,-O1' LLAMA_CMAKE_SHARED_LINKER_FLAGS=-s " +
		"kiln build-llama --from-env",
	"from-env-stack": "LLAMACPP_VERSION=b9000 WHISPERCPP_VERSION=v1.8.3 SDCPP_VERSION=master-883-0a1b2c3 " +
		"SD_USE_VENDORED_GGML=0 SD_WEBP=on GGML_OPENMP=0 GGML_CUDA=1 GGML_CUDA_FORCE_MMQ=ON " +
		"GGML_CUDA_FA_ALL_QUANTS=1 GGML_CUDA_PEER_MAX_BATCH_SIZE=256 CMAKE_CUDA_ARCHITECTURES='80;90' " +
		"GGML_BLAS=yes GGML_BLAS_VENDOR=OpenBLAS kiln build-stack --from-env",
	"from-env-rocm": "GGML_HIP=1 CMAKE_HIP_ARCHITECTURES=gfx1100 ROCM_PATH=$ROOT/rocm GGML_NATIVE=1 " +
		"kiln build-ggml --from-env",
	"from-env-rocshmem": "WORKDIR=$ROOT/rocshmem ROCM_PATH=$ROOT/rocm GPU_TARGETS=gfx942 RCCL_BUILD_JOBS=7 " +
		"MPI_HOME=$ROOT/mpi kiln build-rocshmem --from-env",
	"from-env-sglang": "BUILD_TYPE=cublas13 FROM_SOURCE=true MAX_JOBS=7 NVCC_THREADS=4 CFLAGS=-O1 CXXFLAGS=-O2 " +
		"kiln build-sglang --from-env",
	"from-env-pytorch": "DESIRED_PYTHON=3.13 PYTORCH_BUILD_VERSION=2.9.1 PYTORCH_BUILD_NUMBER=3 " +
		"TORCH_PACKAGE_NAME=torch-nightly PYTORCH_REPO=fork PYTORCH_BRANCH=release " +
		"kiln build-pytorch --from-env --platform darwin/arm64",
	"from-env-libtorch": "BUILD_PYTHONLESS=1 PYTORCH_ROOT=$ROOT/pytorch OVERRIDE_PACKAGE_VERSION=2.9.1+cpu " +
		"PYTORCH_FINAL_PACKAGE_DIR=zips kiln build-libtorch --from-env",
}

var (
	packageList = regexp.MustCompile(`( CHANNEL/\S+)+`)
	shellWord   = regexp.MustCompile(`(?:'[^']*'|\\.|[^\s'\\])+`)
	// Every CMake command repeats these options for each language.
	languageOptions = regexp.MustCompile(`(?m)(^    '?-DCMAKE_[A-Z]+_(ARCHIVE_|VISIBILITY_|COMPILER_LAUNCHER).*\n){2,}`)
)

// formatDryRunCommand shortens a list of packages, and puts each option of a long command on its own line.
func formatDryRunCommand(line string) string {
	line = packageList.ReplaceAllStringFunc(line, func(packages string) string {
		return " " + digestOf(len(strings.Fields(packages)), "packages", packages)
	})
	const maxOptionsOnOneLine = 8
	if strings.Count(line, " -") <= maxOptionsOnOneLine {
		return line
	}
	words := shellWord.FindAllString(line, -1)
	var text strings.Builder
	text.WriteString(words[0])
	for _, word := range words[1:] {
		if strings.HasPrefix(strings.TrimPrefix(word, "'"), "-") {
			text.WriteString("\n   ")
		}
		text.WriteString(" " + word)
	}
	return text.String() + "\n"
}

// The descriptions of the steps go into one file, so that rewording a description changes no other file.
// The options that every CMake command repeats also go into one file, and a digest stands for them in the dry runs.
func TestGoldenDryRuns(t *testing.T) {
	t.Parallel()
	machine := newFakeMachine(t)
	descriptions := map[string]bool{}
	repeatedOptions := map[string]bool{}
	shortenOptions := func(options string) string {
		digest := digestOf(strings.Count(options, "\n"), "language options", options)
		repeatedOptions["== "+digest+"\n"+options] = true
		return "    " + digest + "\n"
	}
	for _, name := range slices.Sorted(maps.Keys(goldenDryRuns)) {
		dryRun := machine.run(t, goldenDryRuns[name]+" --dry-run --jobs 2")
		var script strings.Builder
		for line := range strings.Lines(dryRun.stdout) {
			if !strings.HasPrefix(line, "# ") {
				script.WriteString(formatDryRunCommand(line))
				continue
			}
			descriptions[line] = true
			step, _, _ := strings.Cut(strings.TrimSpace(line), ": ")
			script.WriteString(step + "\n")
		}
		dryRun.stdout = languageOptions.ReplaceAllStringFunc(script.String(), shortenOptions)
		t.Run(name, func(t *testing.T) {
			assert.Zero(t, dryRun.exitCode, dryRun.stderr)
			checkGolden(t, "dry-run/"+name+".txt", dryRun.String())
		})
	}
	t.Run("descriptions", func(t *testing.T) {
		checkGolden(t, "step-descriptions.txt", strings.Join(slices.Sorted(maps.Keys(descriptions)), ""))
	})
	t.Run("language options", func(t *testing.T) {
		checkGolden(t, "language-options.txt", strings.Join(slices.Sorted(maps.Keys(repeatedOptions)), ""))
	})
}
