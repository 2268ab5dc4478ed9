package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/sys/cache"
)

func TestBadRequestReportsEveryProblemBeforeAnyWork(t *testing.T) {
	t.Parallel()
	unused := filepath.Join(devDir, "never-created")
	mine := testkit.Write(t, t.TempDir(), map[string]string{"notes.txt": "mine"})
	build := kiln("build-llama", "--cpu", "avx3", "--gpu-archs", "80", "--cmake-args", `-DX="open`,
		"--ref", "--upload-pack=x", "-o", mine)
	log := build.with(cache.Variable+"="+unused, stubMicromamba(t)).fail(t)
	assert.Equal(t, `kiln: this request cannot be built
  --cpu: unknown value "avx3" for linux/amd64: choose from baseline, avx, avx2, avx-vnni, avx512, `+
		`avx512-vnni, avx512-bf16, amx, all, native
  --gpu-archs: this is a build without CUDA: add --cuda, or drop --gpu-archs
  --ref: "--upload-pack=x" looks like an option: give a tag, a branch, a commit or pull/N/head
  --cmake-args: unterminated double-quoted string: close it, as you would in a shell
  -o: `+mine+` is not empty and kiln did not write it: name another directory, or empty it
`, log)
	assert.NoDirExists(t, unused)
	assert.Equal(t, []string{"notes.txt"}, testkit.List(t, mine))
}

func TestFailedCompileEndsWithStageCommandAndFirstErrorAndKeepsTheLastOutput(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	source, out := smallLlama(t), filepath.Join(t.TempDir(), "out")
	build := kiln("build-llama", "--source", source, "-o", out)
	build.run(t)
	appendTo(t, source, "src/llama.cpp",
		"#warning only a warning about an error\nint first = undeclared_one;\nint second = undeclared_two;")

	lines := strings.Split(strings.TrimSpace(finalError(t, build.fail(t))), "\n")
	require.Len(t, lines, 3)
	assert.Equal(t, "kiln: step llama failed", lines[0])
	assert.Regexp(t, `^  command: \S+g\+\+ .* -c \S+/src/llama\.cpp$`, lines[1])
	assert.Regexp(t, `^  error: `+regexp.QuoteMeta(source)+`/src/llama\.cpp:\d+:\d+: error: 'undeclared_one' was not`,
		lines[2])
	checkTree(t, out)
}

func TestUnsuitableSourceFailsWithTheReason(t *testing.T) {
	needsToolchain(t)
	for _, test := range []struct {
		name, want string
		flags      []string
		damage     func(t *testing.T, source string)
	}{
		{
			name: "configure fails", want: "error: CMake Error at CMakeLists.txt",
			damage: func(t *testing.T, source string) {
				appendTo(t, source, "CMakeLists.txt", `message(FATAL_ERROR "no good")`)
			},
		},
		{
			name: "too old",
			want: "step llama source failed\n  this version of llama.cpp has no option LLAMA_USE_SYSTEM_GGML",
			damage: func(t *testing.T, source string) {
				testkit.Write(t, source, map[string]string{"cmake/ggml.cmake": "add_subdirectory(ggml)\n"})
			},
		},
		{
			name:  "no server",
			want:  "step llama source failed\n  this version of llama.cpp has no library server-context",
			flags: []string{"--server"},
			damage: func(t *testing.T, source string) {
				require.NoError(t, os.RemoveAll(filepath.Join(source, "tools", "server")))
			},
		},
		{
			name: "library left out", want: "made no library mtmd; it has cpp-httplib, llama, ",
			flags: []string{"--cmake-args=-DLLAMA_BUILD_TOOLS=OFF"},
		},
		{
			name: "no OpenSSL", want: "llama-common would be built without libssl",
			flags: []string{"--openssl", "--cmake-args=-DCMAKE_DISABLE_FIND_PACKAGE_OpenSSL=ON"},
		},
		{
			name: "build path in the output", want: "lib/libllama.a holds the build path",
			damage: func(t *testing.T, source string) {
				appendTo(t, source, "src/CMakeLists.txt",
					`target_compile_definitions(llama PRIVATE "HERE=\"${CMAKE_BINARY_DIR}\"")`)
				appendTo(t, source, "src/llama.cpp", "const char * here() { return HERE; }")
			},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			source, out := smallLlama(t), filepath.Join(t.TempDir(), "out")
			if test.damage != nil {
				test.damage(t, source)
			}
			log := kiln("build-llama", "--source", source, "-o", out).withArgs(test.flags...).fail(t)
			assert.Contains(t, finalError(t, log), test.want)
			assert.NoDirExists(t, out)
		})
	}
}
