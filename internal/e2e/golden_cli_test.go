package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

var (
	// A section of the help is a title and the indented lines below the title.
	helpSection = regexp.MustCompile(`(?m)^(\S.*):\n((?:  .*\n)+)`)
	helpCommand = regexp.MustCompile(`(?m)^  ([a-z][\w-]*) `)
)

// subcommandsIn returns the commands that a help text lists.
func subcommandsIn(help string) (names []string) {
	_, afterUsage, _ := strings.Cut(help, "\nUsage:\n")
	for _, section := range helpSection.FindAllStringSubmatch(afterUsage, -1) {
		title, body := section[1], section[2]
		if title == "Examples" || title == "Aliases" {
			continue
		}
		for _, match := range helpCommand.FindAllStringSubmatch(body, -1) {
			names = append(names, match[1])
		}
	}
	return names
}

func TestGoldenHelp(t *testing.T) {
	t.Parallel()
	machine := newFakeMachine(t)
	var transcripts []string
	var visit func(commandLine string)
	visit = func(commandLine string) {
		help := machine.run(t, commandLine+" --help")
		assert.Zero(t, help.exitCode, help)
		transcripts = append(transcripts, help.String())
		for _, name := range subcommandsIn(help.stdout) {
			visit(commandLine + " " + name)
		}
	}
	visit("kiln")
	checkGolden(t, "help.txt", strings.Join(transcripts, "\n"))
}

// A changed key makes every user's CI start from an empty ccache.
func TestGoldenCacheKeys(t *testing.T) {
	t.Parallel()
	machine := newFakeMachine(t)
	var transcripts []string
	for _, build := range []string{
		"build-ggml",
		"build-ggml --toolchain system",
		"build-llama",
		"build-llama --shared --cpu avx512 --no-openmp",
		"build-llama --cuda",
		"build-llama --cuda --cuda-version 13 --gpu-archs 86,90-real --cuda-options force-mmq",
		"build-llama --platform darwin/arm64",
		"build-llama --platform darwin/arm64 --macos-sdk sdk --macos-version 14",
		"build-whisper --platform linux/arm64 --backends blas",
		"build-stable-diffusion --backends vulkan,opencl",
		"build-stack",
		"build-stack --engines llama,whisper --cpu all",
		"build-stack --rocm --gpu-archs gfx942",
		"build-rocshmem",
		"build-sglang",
		"build-sglang --cuda",
		"build-sglang --cuda --from-source",
		"build-pytorch --python 3.12,3.14t",
		"build-pytorch --platform darwin/arm64",
		"build-libtorch",
	} {
		key := machine.run(t, `kiln cache key --build "`+build+`"`)
		assert.Zero(t, key.exitCode, key)
		transcripts = append(transcripts, key.String())
	}
	checkGolden(t, "cache-keys.txt", strings.Join(transcripts, "\n"))
}

// goldenRefusals maps the name of a golden file to bad command lines.
var goldenRefusals = map[string][]string{
	"command-line": {
		"kiln build-everything",
		"kiln build-llama",
		"kiln build-llama -o notes",
		"kiln build-llama -o cache/work",
		"kiln build-llama --dry-run --no-such-flag",
		"kiln build-llama --dry-run -DFOO=1",
		"kiln build-llama --dry-run stray",
		"kiln build-llama --dry-run --jobs many",
		"kiln build-llama --dry-run --shard 0/8 --estimate --commits llama=abc,sd=" + strings.Repeat("a", 40),
		"kiln build-ggml --dry-run --shard 3 --commits ggml=" + strings.Repeat("a", 40),
		"kiln build-llama --dry-run --jobs -1 --waive everything --toolchain mine",
		"kiln build-llama --dry-run --cuda=false --backends cuda",
		"kiln build-llama --dry-run --ccache-remote rediss://cache.invalid --ccache-size 5",
		"PATH=$ROOT/notes kiln build-llama -o out",
		"PATH=$ROOT/notes kiln build-ggml --source ggml --cuda --toolchain system -o out",
		"GGML_CUDA=maybe kiln build-stack --dry-run --from-env",
		"SD_USE_VENDORED_GGML=1 kiln build-stack --dry-run --from-env",
		"BUILD_PYTHONLESS=1 kiln build-pytorch --dry-run --from-env",
		`kiln cache key --build "cache prune"`,
		`kiln cache key --build "build-llama --cpu avx3"`,
		"kiln verify notes",
		"kiln reproduce notes/notes.txt",
	},
	"platforms": {
		"kiln build-llama --dry-run --platform android/arm64",
		"kiln build-llama --dry-run --platform windows/amd64 --backends cuda,rocm,blas --openssl --sanitize address",
		"kiln build-llama --dry-run --platform windows/amd64 --libc MSVC",
		"kiln build-llama --dry-run --platform windows/amd64 --cmake-args -DCMAKE_MSVC_RUNTIME_LIBRARY=MultiThreaded",
		"kiln build-llama --dry-run --platform windows/amd64 --libc musl --cpu native",
		"kiln build-llama --dry-run --libc musl --backends cuda,vulkan",
		"kiln build-llama --dry-run --libc musl --toolchain system",
		"kiln build-llama --dry-run --libc bionic",
		"kiln build-llama --dry-run --platform darwin/universal --cpu avx2,amx",
		"kiln build-llama --dry-run --platform darwin/universal --cpu native",
		"kiln build-llama --dry-run --platform darwin/amd64 --cpu amx",
		"kiln build-rocshmem --dry-run --platform windows/amd64",
		"kiln build-sglang --dry-run --platform windows/amd64",
		"kiln build-pytorch --dry-run --platform darwin/universal",
		"kiln build-llama --dry-run --platform linux/arm64 --toolchain system",
		"kiln build-llama --dry-run --platform linux/amd64/v2",
		"kiln build-llama --dry-run --platform linux/amd64/v3 --cpu avx512",
		"kiln build-llama --dry-run --cpu avx3",
		"kiln build-llama --dry-run --platform linux/arm64 --cpu avx2",
		"kiln build-llama --dry-run --platform linux/arm64 --cpu native",
		"kiln build-llama --dry-run --macos-version 14 --macos-sdk sdk",
		"kiln build-llama --dry-run --platform darwin/arm64 --macos-version 10.15 --macos-sdk notes --openssl",
		"kiln build-rocshmem --dry-run --platform linux/arm64",
		"kiln build-rocshmem --dry-run --platform darwin/arm64",
		"kiln build-sglang --dry-run --platform linux/arm64",
		"kiln build-sglang --dry-run --platform darwin/arm64",
		"kiln build-pytorch --dry-run --platform linux/arm64",
		"kiln build-libtorch --dry-run --platform linux/arm64",
	},
	"backends": {
		"kiln build-llama --dry-run --backends tpu",
		"kiln build-llama --dry-run --backends metal",
		"kiln build-llama --dry-run --platform darwin/arm64 --backends metal,blas",
		"kiln build-llama --dry-run --platform darwin/arm64 --backends cuda,opencl,rocm,sycl,vulkan",
		"kiln build-llama --dry-run --platform linux/arm64 --backends cuda,opencl,rocm,sycl,vulkan",
		"kiln build-llama --dry-run --platform darwin/arm64 --macos-sdk sdk --macos-version 12 --backends blas",
		"kiln build-llama --dry-run --blas-vendor OpenBLAS",
		"kiln build-llama --dry-run --backends blas --blas-vendor FLAME",
		"kiln build-llama --dry-run --backends blas --blas-vendor 'a b'",
		"kiln build-llama --dry-run --cuda --rocm",
		"kiln build-llama --dry-run --cuda --rocm --cpu all",
		"kiln build-llama --dry-run --cuda-version 13 --cuda-runtime pip --cuda-options force-mmq",
		"kiln build-llama --dry-run --gpu-archs 86,gfx942 --rocm-path rocm",
		"kiln build-llama --dry-run --cuda --cuda-version 11",
		"kiln build-llama --dry-run --cuda --cuda-version 13 --gpu-archs 61,ampere",
		"kiln build-llama --dry-run --cuda --cuda-version 13 --toolchain system",
		"kiln build-llama --dry-run --cuda --gpu-archs 61 --toolchain system",
		"kiln build-llama --dry-run --cuda --cuda-runtime bundle",
		"kiln build-llama --dry-run --cuda --cuda-runtime conda --cuda-options force-mmq,force-cublas,faster",
		"kiln build-llama --dry-run --rocm --rocm-path $ROOT/rocm --gpu-archs 86",
		"kiln build-llama --dry-run --rocm --rocm-path $ROOT/rocm --gpu-archs gfx999",
		"kiln build-llama --dry-run --rocm --rocm-path $ROOT/notes",
		"kiln build-llama --dry-run --backends sycl --cmake-args -DMKL_ROOT=onemkl",
		"kiln build-llama --dry-run --backends sycl --cmake-args -DMKL_ROOT=$ROOT/notes",
		"kiln build-rocshmem --dry-run --rocm-path $ROOT/rocm --mpi mpi",
		"kiln build-rocshmem --dry-run --rocm-path $ROOT/rocm --mpi $ROOT/notes",
	},
	"engines": {
		"kiln build-llama --dry-run --source missing",
		"kiln build-llama --dry-run --source notes",
		"kiln build-llama --dry-run --source whisper --ref b9000",
		"kiln build-llama --dry-run --repo=--upload-pack=x --ref=--upload-pack=x",
		"kiln build-llama --dry-run --ref https://me:s3cret@git.invalid/a/b/pull/12",
		"kiln build-llama --dry-run --programs ../cli,whisper-cli",
		"kiln build-whisper --dry-run --programs whisper-stream",
		"kiln build-stack --dry-run --engines llama,bert",
		"kiln build-stack --dry-run --engines llama --whisper-ref v1.8.3 --sd-source sd --webp --webm",
		"kiln build-stack --dry-run --engines whisper --server --openssl",
	},
	"shipping": {
		"kiln build-llama --dry-run --patch missing,notes/notes.txt",
		"kiln build-stack --dry-run --engines llama --sd-patch notes",
		"kiln build-sglang --dry-run --cuda --patch notes",
		"kiln build-llama --dry-run --lib-suffix acme --debug-info yes",
		"kiln build-llama --dry-run --shared --lib-suffix=-acme --debug-info none --build-type debug",
		"kiln build -o out",
		"kiln init --build bert",
		"kiln package notes --format rar --name a/b",
		"kiln package notes -o notes/dist",
		"kiln package notes -o dist",
		"kiln verify notes/notes.txt",
		"kiln diff notes notes",
	},
	"cmake-args": {
		`kiln build-llama --dry-run --cmake-args '-DX="open'`,
		"kiln build-llama --dry-run --cmake-args '-GXcode -DGGML_MAX_NAME=128 -DCMAKE_C_COMPILER=clang'",
		"kiln build-llama --dry-run --cmake-args '-DBUILD_SHARED_LIBS=ON -DGGML_AVX2=ON -DGGML_VULKAN=ON -DSD_WEBP=ON'",
		"kiln build-whisper --dry-run --cmake-args '-DLLAMA_OPENSSL=ON -DUSE_EXTERNAL_MPI=ON -D GGML_NATIVE=ON'",
		"kiln build-rocshmem --dry-run --cmake-args '-DGPU_TARGETS=gfx90a -DUSE_EXTERNAL_MPI=ON -DGGML_HIP=ON'",
		"kiln build-sglang --dry-run --cmake-args '-DROCM_PATH=/rocm -DCMAKE_CUDA_ARCHITECTURES=90'",
		"kiln build-pytorch --dry-run --cmake-args '-DCMAKE_OSX_SYSROOT=/sdk -DCMAKE_INSTALL_PREFIX=/a -DGGML_CUDA=ON'",
	},
	"wheels": {
		"kiln build-pytorch --dry-run --python 2.7 --package-name 'my torch' --build-number -1",
		"kiln build-pytorch --dry-run --version newest",
		"kiln build-pytorch --dry-run --package-version newest --commit abc123",
		"kiln build-pytorch --dry-run --platform darwin/arm64 --macos-version 13.3",
		`kiln build-pytorch --dry-run --cflags '"open' --cxxflags '"open'`,
		"kiln build-libtorch --dry-run --python 3.12,3.13",
		"kiln build-libtorch --dry-run --wheel missing.whl --version 2.14.1",
		"kiln build-sglang --dry-run --profile tpu",
		"kiln build-sglang --dry-run --cuda --rocm",
		"kiln build-sglang --dry-run --version newest",
		"kiln build-sglang --dry-run --cuda --source sglang --cflags -O1",
		"kiln build-sglang --dry-run --cuda --cuda-version 12 --version 0.5.21",
		"kiln build-sglang --dry-run --cuda --from-source --nvcc-threads -1",
		"kiln build-sglang --dry-run --cuda-version 13 --nvcc-threads 4 --gpu-archs gfx942 --rocm-path $ROOT/rocm",
		"kiln build-sglang --dry-run --rocm --from-source --gpu-archs gfx90a,gfx942 --rocm-path rocm",
		"kiln build-sglang --dry-run --index-url index --torch-index-url ssh://index.invalid --wheelhouse missing",
	},
}

func TestGoldenRefusals(t *testing.T) {
	t.Parallel()
	machine := newFakeMachine(t)
	for name, commandLines := range goldenRefusals {
		t.Run(name, func(t *testing.T) {
			var transcripts []string
			for _, commandLine := range commandLines {
				refusal := machine.run(t, commandLine)
				assert.NotZero(t, refusal.exitCode, refusal)
				transcripts = append(transcripts, refusal.String())
			}
			checkGolden(t, "refusals/"+name+".txt", strings.Join(transcripts, "\n"))
		})
	}
}
