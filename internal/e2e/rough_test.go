package e2e

import (
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

var (
	roughPrograms  = []string{"llama-cli", "llama-server", "sd-cli", "sd-server", "test-quantize-fns", "whisper-cli"}
	roughLibraries = []string{"llama-common", "mtmd", "whisper-common", "stable-diffusion"}
)

// roughAnswer is what the consumer rough-stack.cpp prints.
const roughAnswer = "[a b] square 9, child 3, pixels 6, own 0, samples 0, grey 25"

// roughStack builds all three rough fixtures with their programs.
func roughStack(t *testing.T, platform, cmakeArgs string, flags ...string) string {
	t.Helper()
	if platform != "linux/amd64" {
		// Hide the system compilers from CMake, because the base image has no system compilers.
		cmakeArgs += " -DCMAKE_IGNORE_PATH='/usr/bin;/bin'"
	}
	tree, log := kiln(slices.Concat([]string{
		"build-stack", "--llama-source", roughLlama(t), "--whisper-source", roughWhisper(t), "--sd-source", roughSD(t),
		"--platform", platform, "--server", "--webm", "--programs", strings.Join(roughPrograms, ","), cmakeArgs,
	}, flags)...).build(t)
	assert.NotContains(t, log, "] warning: ")
	checkTree(t, tree)
	var programs []string
	for _, name := range testkit.List(t, filepath.Join(tree, "bin")) {
		if filepath.Ext(name) != ".dll" {
			programs = append(programs, strings.TrimSuffix(name, ".exe"))
		}
	}
	require.Equal(t, roughPrograms, programs)
	return tree
}

// checkRoughStack builds the stack for a platform, and runs the programs if this machine can run them.
func checkRoughStack(t *testing.T, platform string, shared bool, cmakeArgs string) {
	t.Run(fmt.Sprintf("%s shared=%t", platform, shared), func(t *testing.T) {
		t.Parallel()
		program := testdata("consumers", "rough-stack.cpp")
		tree := roughStack(t, platform, cmakeArgs, fmt.Sprintf("--shared=%t", shared))
		if platform == "darwin/arm64" {
			checkMacOSTree(t, tree, "13.3")
			macConsumer(tree).linkMachO(t, program, roughLibraries...)
			return
		}
		c := consumer{tree: tree}
		if platform == "linux/arm64" {
			c = arm64Consumer(tree, dotprodArm)
		}
		c.expect(t, roughAnswer, program, roughLibraries...)
		checkRoughPrograms(t, c)
	})
}

// The slow tests cover the other combinations: Linux arm64, each platform both static and shared, and optimized.
func TestHeavyRoughEnginesBuildForLinuxAndMacOS(t *testing.T) {
	t.Parallel()
	checkRoughStack(t, "linux/amd64", false, unoptimized)
	checkRoughStack(t, "darwin/arm64", false, unoptimized)
}

// wavFile returns the content of a mono WAV file with 16-bit samples.
func wavFile(t *testing.T, samples ...int16) string {
	t.Helper()
	size := uint32(2 * len(samples))
	var file []byte
	for _, field := range []any{
		[]byte("RIFF"), 36 + size, []byte("WAVEfmt "),
		uint32(16), []uint16{1, 1}, []uint32{16000, 32000}, []uint16{2, 16},
		[]byte("data"), size, samples,
	} {
		var err error
		file, err = binary.Append(file, binary.LittleEndian, field)
		require.NoError(t, err)
	}
	return string(file)
}

func checkRoughPrograms(t *testing.T, c consumer) {
	t.Helper()
	sound := wavFile(t, 0, 8192, -16384, 4096)
	dir := testkit.Write(t, t.TempDir(), map[string]string{"words.txt": "ein grünes Haus\n", "sound.wav": sound})
	program := func(name string, args ...string) command {
		return cmd(slices.Concat(c.emulator, []string{filepath.Join(c.tree, "bin", name+c.suffix)}, args)...).in(dir)
	}
	output := func(name string, args ...string) string {
		return strings.ReplaceAll(program(name, args...).run(t), "\r\n", "\n")
	}
	const grey = `{"prompt": " a grey of 12 "}`

	assert.Equal(t, "4 samples, peak 0.5\n", output("whisper-cli", "sound.wav"))
	assert.Equal(t, "grey 144, webp 16 wide, mux 1, video 1\n", output("sd-cli", grey))
	assert.Contains(t, testkit.Read(t, dir, "out.webm"), "V_VP8")
	assert.Equal(t, "144", post(t, program("sd-server").serve(t)+"/generate", grey))

	server := program("llama-server").serve(t)
	completion := post(t, server+"/completion", `{"prompt": "zwei Wörter"}`)
	assert.JSONEq(t, `{"words": 2, "square": 4, "backends": 1}`, completion)
	assert.Contains(t, post(t, server+"/completion", "{"), "parse error")
	assert.Equal(t, "4", post(t, server+"/media", sound))
	assert.Equal(t, "256", post(t, server+"/media", testkit.Read(t, dir, "out.png")))

	page := testkit.Read(t, testdata("rough", "llama", "tools", "ui", "dist", "index.html"))
	out := output("llama-cli", "words.txt", server)
	assert.Equal(t, "\"llama-cli\" 0.1.2-dev, child 7\n3 words\n"+page, out)
	assert.Contains(t, program("llama-cli", "missing.txt").run(t), "caught: filesystem error")
	// test-quantize-fns takes minutes under emulation.
	if !slices.Contains(c.emulator, "qemu-aarch64") {
		assert.Contains(t, program("test-quantize-fns").run(t), "Testing q4_0")
	}
}
