package registry_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/cmdline"
	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/target/backend"
)

// checkProblems takes a message for each line of flags.
func checkProblems(t *testing.T, command string, messages map[string]string) {
	t.Helper()
	for flags, want := range messages {
		assert.ErrorContains(t, cmdline.Resolve(t, command+" "+flags).Problems.Err(), want, flags)
	}
}

func TestProblemsOfFlags(t *testing.T) {
	checkProblems(t, "build-llama", map[string]string{
		"--platform freebsd/x86_64":                    `--platform: unknown value "freebsd/amd64"`,
		"--backends cdua":                              `--backends: unknown value "cdua"`,
		"--toolchain host":                             `--toolchain: unknown value "host"`,
		"--cuda --cuda-version 11":                     `--cuda-version: unknown value "11": choose from`,
		"--cuda-version 13":                            "--cuda-version: this is a build without CUDA",
		"--cuda --cuda-version 13 --toolchain system":  "--cuda-version: it chooses a locked toolchain",
		"--cuda --cuda-version 13 --gpu-archs 70":      "does not know architecture 70",
		"--backends blas --blas-vendor FLAME":          `--blas-vendor: "FLAME" has no lock`,
		"--blas-vendor OpenBLAS":                       "--blas-vendor: this is a build without BLAS",
		"--waive files":                                `--waive: unknown value "files"`,
		"--cuda --cuda-runtime bundle":                 "static libraries load nothing themselves",
		"--cuda --cuda-runtime conda":                  `--cuda-runtime: unknown value "conda"`,
		"--cuda --cuda-options peer-max-batch-size=x":  `unknown value "peer-max-batch-size=x"`,
		"--cuda --cuda-options force-mmq,force-cublas": "force-mmq and force-cublas exclude each other",
	})
}

func TestProblemsOfCMakeArgs(t *testing.T) {
	checkProblems(t, "build-llama --cmake-args", map[string]string{
		"-DGGML_VULKAN=ON":                    "kiln sets GGML_VULKAN itself: use --backends vulkan",
		"-DSD_CUDA=ON":                        "kiln sets SD_CUDA itself: use --backends cuda",
		"-DSD_WEBP=ON":                        "kiln reserves SD_WEBP, and build-llama has no flag for it",
		"'-D GGML_AVX512:BOOL=ON'":            "kiln sets GGML_AVX512 itself: use --cpu",
		"-DGPU_TARGETS=gfx942 --rocm":         "kiln sets GPU_TARGETS itself: use --gpu-archs",
		"'-DCMAKE_C_FLAGS=-g -O2'":            `"-O2" is not of the form -DNAME=VALUE`,
		"-DCMAKE_CXX_COMPILER=clang++":        "brings its own CMAKE_CXX_COMPILER",
		"-DCMAKE_C_FLAGS=-DGGML_MAX_NAME=128": "kiln fixes GGML_MAX_NAME",

		"'-DGGML_RPC=1 -DGGML_RPC=off' --programs ggml-rpc-server": "--cmake-args turns GGML_RPC off",
	})
}

func TestProblemsOfSources(t *testing.T) {
	checkProblems(t, "build-llama", map[string]string{
		"--source missing":          "--source: there is no such directory",
		"--source any --ref b1":     "it cannot go with --repo or --ref",
		"--source .:CMakeLists.txt": "not llama.cpp, as it has no include/llama.h",
		"--repo=-u":                 "--repo: it looks like an option",

		"--source CMakeLists.txt:include/ggml.h:src/CMakeLists.txt": "this is ggml, not llama.cpp: use build-ggml",
	})
}

func TestProblemsOfAStack(t *testing.T) {
	checkProblems(t, "build-stack", map[string]string{
		"--engines bark":                      `--engines: unknown value "bark"`,
		"--engines whisper --server":          "--server: this is for llama.cpp",
		"--engines whisper --webm":            "--webm: this is for stable-diffusion.cpp",
		"--engines whisper --programs sd-cli": "--programs sd-cli: this is for stable",
		"--engines whisper --sd-ref master":   "--sd-ref: this is for stable-diffusion.cpp",
		"--whisper-ref=-x":                    `--whisper-ref: "-x" looks like an option`,
		"--programs=-k0":                      `"-k0" is not a program's name`,
		"--programs whisper-stream":           "add --cmake-args -DWHISPER_SDL2=ON",

		"--engines sd --cmake-args -DLLAMA_OPENSSL=ON": "kiln reserves LLAMA_OPENSSL",
	})
	checkProblems(t, "build-ggml", map[string]string{"--programs llama-cli": "llama-cli: this is for llama.cpp"})
}

func TestProblemsOfTargets(t *testing.T) {
	checkProblems(t, "build-llama --platform darwin/arm64", map[string]string{
		"--backends metal":       "Metal is in Apple's SDK, which kiln may not ship: pass your own with --macos-sdk",
		"--backends blas":        "Apple's BLAS is in Apple's SDK",
		"--cuda":                 "there is no cuda for darwin/arm64",
		"--macos-version 10.15":  `unsupported macOS version "10.15" for arm64`,
		"--macos-version sonoma": `unsupported macOS version "sonoma"`,
		"--macos-sdk empty":      "--macos-sdk: not a macOS SDK",
		"--openssl":              "macOS has no OpenSSL",
		"--toolchain system":     "builds for this machine, which is linux/amd64",

		"--backends blas --macos-version 13.2.1 --macos-sdk any": "raise --macos-version, or drop blas",
	})
	checkProblems(t, "build-llama --platform linux/arm64", map[string]string{
		"--backends vulkan": "vulkan has no lock for linux/arm64",
		"--cpu avx2":        `unknown value "avx2" for linux/arm64`,
		"--cpu native":      "native is the builder's CPU",
	})
	checkProblems(t, "build-llama", map[string]string{
		"--backends metal":                           "there is no metal for linux/amd64",
		"--macos-version 14":                         "--macos-version: this is a build without macOS",
		"--rocm --gpu-archs 86":                      `"86" is not an AMD architecture`,
		"--cuda --gpu-archs gfx942":                  "--gpu-archs: this is a build without ROCm",
		"--rocm --rocm-path rocm":                    `--rocm-path: "rocm" is relative`,
		"--rocm --cuda":                              "only as plugins can they share a tree",
		"--platform linux/amd64/v2":                  "add --cpu baseline",
		"--platform linux/amd64/v2 --cpu avx2":       "needs more than a CPU of linux/amd64/v2",
		"--platform linux/amd64/v3 --cpu avx512,amx": "needs more than a CPU of linux/amd64/v3",
		"--cpu avx2,all":                             "all cannot be in a list of levels",
		"--cpu native,avx2":                          "native cannot be in a list of levels",
		"--cpu avx2,i8mm":                            `unknown value "i8mm" for linux/amd64`,
		"--cpu avx512,avx-vnni":                      "avx-vnni, which a CPU of level avx512 can lack: add avx2",
		"--platform darwin/universal --cpu avx2,sve": `unknown level "sve" for darwin/universal`,
	})
	checkProblems(t, "darwin/arm64 build-llama", map[string]string{"": "use --toolchain system, or `dagger call`"})
}

func TestSpellingsOfOneBuildAgree(t *testing.T) {
	for plain, other := range map[string]string{
		"--cuda --gpu-archs 86,120a": "--backends cuda --cuda-version 12 --gpu-archs '12.0; sm_86' --gpu-archs 86 " +
			"--platform Linux/x86_64 --cpu avx2",
		"--cuda --gpu-archs 86 --cpu avx512": "--backends CUDA --cuda-version 12.9 --gpu-archs 8.6+PTX --cpu AVX-512",
		"--cpu avx2,amx":                     "--platform linux/amd64/v3 --cpu AMX,avx_2,amx",
		"--cpu baseline":                     "--platform linux/amd64/v1",
		"--cpu avx2":                         "--platform linux/amd64/v3",
		"--cpu avx512":                       "--platform linux/amd64/v4",
	} {
		want, got := cmdline.Valid(t, "build-llama "+plain), cmdline.Valid(t, "build-llama "+other)
		assert.Equal(t, want.Of.Record(want.Build), got.Of.Record(got.Build))
		assert.Equal(t, want.Tools, got.Tools)
	}
}

func TestCMakeArgsStayAsTheUserQuotedThem(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		var args []string
		for _, value := range rapid.SliceOf(rapid.String()).Draw(t, "values") {
			args = append(args, "-DX="+value)
		}
		line := shellquote.Join("build-llama", "--cmake-args", shellquote.Join(args...))
		assert.Equal(t, args, cmdline.Valid(t, line).CMakeArgs.List())
	})
}

func TestOptionThatCannotTakeEffectIsRefusedWithItsRemedy(t *testing.T) {
	for line, want := range map[string]string{
		"build-llama --cmake-args -DLLAMA_BUILD_UI=ON":                   "--web-ui DIR",
		"build-llama --cmake-args -DLLAMA_CUDA=on":                       "add --backends cuda",
		"build-whisper --cmake-args -DWHISPER_SYCL_F16=1":                "add -DGGML_SYCL_F16=ON",
		"build-stack --cmake-args -DSD_RPC=ON":                           "add --backends rpc",
		"build-ggml --cmake-args -DGGML_CPU_KLEIDIAI=ON":                 "-DFETCHCONTENT_SOURCE_DIR_KLEIDIAI=DIR",
		"build-ggml --cuda --cmake-args -DGGML_CUDA_CCCL_VERSION=v3.2.0": "downloads CCCL",
		"build-ggml --cmake-args -DGGML_BACKEND_DIR=/opt/plugins":        "ggml_backend_load_all_from_path",
		"build-ggml --cmake-args -DCMAKE_INSTALL_LIBDIR=lib64":           "every tree has the directory lib",
		"build-ggml --backends rpc --cmake-args -DGGML_RPC=OFF":          "turns GGML_RPC off",

		"build-ggml --build-type debug --cmake-args -DCMAKE_BUILD_TYPE=Debug": "sets CMAKE_BUILD_TYPE too",
		"build-ggml --build-type fast":                                        "RelWithDebInfo",
		"build-ggml --sanitize thread,address":                                "cannot share a program",
		"build-ggml --sanitize address --platform darwin/arm64":               "no sanitizer runtimes",
		"build-ggml --visibility default --shared":                            "for static libraries",
		"build-ggml --single-library x --cpu all":                             "linked from static libraries",
		"build-ggml --single-library m":                                       "the system's library of that name",
		"build-llama --cmake-args -DLLAMA_CONNECT=ON":                         "LLAMA_CONNECT downloads",
		"build-llama --programs all --cmake-args -DGGML_STATIC=ON":            "add --libc musl",
		"build-ggml --single-library libx.so":                                 "without lib and .so",
		"build-llama --single-library llama":                                  "already has a library llama",
		"build-llama --llama-version v1.0":                                    "such as b9000",
		"build-llama --web-ui any":                                            "add --programs llama-server",
		"build-llama --web-ui other.html --programs all":                      "no index.html",
	} {
		assert.ErrorContains(t, cmdline.Resolve(t, line).Problems.Err(), want, line)
	}
}

func TestOptionThatTakesEffectIsAcceptedBesideItsFlag(t *testing.T) {
	for _, flags := range []string{
		"--cmake-args '-DLLAMA_BUILD_UI=OFF -DLLAMA_CUDA=OFF -DCMAKE_INSTALL_LIBDIR=lib -DGGML_CUDA_CUB_3DOT2=ON'",
		"--cmake-args '-DGGML_RPC=ON -DLLAMA_RPC=ON -DCMAKE_BUILD_TYPE=Debug -DLLAMA_BUILD_NUMBER=7'",
		"--cmake-args '-DLLAMA_BUILD_BORINGSSL=ON -DFETCHCONTENT_SOURCE_DIR_BORINGSSL=/opt/boringssl'",
		"--cmake-args -DLLAMA_BUILD_UI=ON --source any",
		"--cmake-args -DLLAMA_BUILD_UI=ON --web-ui any --programs llama-server",
		"--cmake-args -DLLAMA_CUDA=ON --cuda",
	} {
		cmdline.Valid(t, "build-llama "+flags)
	}
}

func TestOptionThatOnlyDefinesProgramsGetsANotice(t *testing.T) {
	const line = "build-llama --cmake-args -DLLAMA_BUILD_EXAMPLES=ON"
	assert.Contains(t, strings.Join(cmdline.Valid(t, line).Notices, ""), "add --programs all")
	assert.Empty(t, cmdline.Valid(t, line+" --programs all").Notices)
}

func TestNamingADefaultChangesNothing(t *testing.T) {
	named := cmdline.Valid(t, "build-llama --build-type release --visibility Hidden --cpu AVX_2")
	assert.Equal(t, cmdline.Valid(t, "build-llama").Build, named.Build)
}

func TestAMacBuildsMetalUnlessToldOtherwise(t *testing.T) {
	const onAMac = "darwin/arm64 build-llama --toolchain system"
	assert.Equal(t, spec.Target{
		PlatformName: "darwin/arm64", MacOSVersion: "13.3", AppleSDK: true, CPU: "dotprod",
		Backends: []string{"blas", "metal"}, BLASVendor: "Apple",
	}, cmdline.Valid(t, onAMac).Target)
	assert.Empty(t, cmdline.Valid(t, onAMac+" --backends cpu").Backends)
}

func TestApplesBLASIsADefaultFromTheMacOSThatHasIt(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		major, minor := rapid.IntRange(11, 27).Draw(t, "major"), rapid.IntRange(0, 12).Draw(t, "minor")
		line := fmt.Sprintf("build-llama --platform darwin/arm64 --macos-sdk any --macos-version %d.%d", major, minor)
		assert.Equal(t, major*100+minor >= 1303, cmdline.Valid(t, line).Has(backend.BLAS))
	})
}

func TestCUDAAndROCmShareAListOfArchitectures(t *testing.T) {
	r := cmdline.Valid(t, "build-llama --backends hip,cuda --cpu all --toolchain system --gpu-archs gfx942,86,GFX1100")
	assert.Equal(t, []string{"86"}, r.CUDAArchs())
	assert.Equal(t, []string{"gfx1100", "gfx942"}, r.HIPArchs())
}
