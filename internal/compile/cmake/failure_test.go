package cmake

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
)

var errExit = errors.New("exit status 1")

func TestDiagnoseFindsTheFirstRealError(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		noise := func(label string) []string {
			return rapid.SliceOf(rapid.SampledFrom([]string{
				"In file included from a.h:1,", "a.cpp:3:5: warning: unused variable 'error' [-Wunused-variable]",
				`    3 |     log("an error");`, "a.cpp: In function 'int error()':", "ptxas info    : 0 bytes gmem", "",
			})).Draw(t, label)
		}
		first := rapid.SampledFrom([]string{
			"a.cpp:9:1: error: expected ';'", "a.c:1:10: fatal error: b.h: No such file or directory",
			"k.cu(33): error: identifier \"x\" is undefined", "k.cu(4): error #20: no",
			"nvcc fatal   : Unsupported gpu architecture 'compute_1'",
			"ptxas k.ptx, line 9; error   : Feature requires .target sm_80",
			"a.cpp:(.text+0x5): undefined reference to `f()'",
			"x86_64-conda-linux-gnu-ld: cannot find -lnccl",
		}).Draw(t, "first")
		lines := append(noise("earlier"), "[2/9] Building CXX object a.o", "FAILED: [code=1] a.o", "g++ -c a.cpp")
		lines = append(lines, noise("before")...)
		lines = append(lines, first, "a.cpp:10:1: error: a later one", "collect2: error: ld returned 1 exit status")
		lines = append(lines, "[3/9] Building CXX object b.o", "FAILED: b.o", "g++ -c b.cpp")
		lines = append(lines, "b.cpp:1:1: error: another file's")
		got := diagnose("ninja", strings.Join(lines, "\n"), errExit)
		assert.Equal(t, &Failure{Command: "g++ -c a.cpp", First: first}, got)
	})
}

func TestDiagnoseOtherFailures(t *testing.T) {
	const cmakeOutput = "-- Looking\nCMake Error at a.txt:3 (message):\n  No toolkit.\n\n  Install one.\n" +
		"Call Stack:\nCMake Error: later"
	const cmakeError = "CMake Error at a.txt:3 (message):\n  No toolkit.\n  Install one."
	assert.Equal(t, &Failure{Command: "cmake", First: cmakeError}, diagnose("cmake", cmakeOutput, errExit))
	assert.Equal(t, &Failure{Command: "gen x", First: "gen: no input (exit status 1)"},
		diagnose("ninja", "FAILED: x\ngen x\ngen: no input\nninja: build stopped: subcommand failed.", errExit))
	assert.Equal(t, &Failure{Command: "ninja", First: "ninja: error: unknown target 'x'"},
		diagnose("ninja", "ninja: error: unknown target 'x'", errExit))
}

func TestDiagnoseDetectsOutOfMemory(t *testing.T) {
	for line, want := range map[string]bool{
		"x86_64-conda-linux-gnu-g++: fatal error: Killed signal terminated program cc1plus": true,
		"clang++: error: unable to execute command: Killed":                                 true,
		"nvcc error   : '\"$CICC_PATH/cicc\"' died due to signal 9 (Kill signal)":           true,
		"collect2: fatal error: ld terminated with signal 9 [Killed]":                       true,
		"cc1plus: out of memory allocating 65536 bytes after a total of 1048576 bytes":      true,
		"virtual memory exhausted: Cannot allocate memory":                                  true,
		"ptxas fatal   : Memory allocation failure":                                         true,
		"LLVM ERROR: out of memory":                                                         true,
		"Killed":                                                                            true,

		`   12 |     fail("error: Killed: out of memory");`:                       false,
		"a.cpp:3:1: error: 'Killed' does not name a type":                         false,
		"a.cpp:3:1: error: #error out of memory":                                  false,
		"nvcc error   : 'ptxas' died due to signal 11 (Invalid memory reference)": false,
	} {
		output := "FAILED: a.o\ng++ -c a.cpp\n" + line + "\nninja: build stopped"
		assert.Equal(t, want, diagnose("ninja", output, errExit).OutOfMemory, line)
	}
}

func TestDiagnoseTreatsASilentCompilerFailureAsAKill(t *testing.T) {
	for output, want := range map[string]bool{
		"FAILED: [code=255] a.o\nclang -c a.c": true, "FAILED: a.o\nclang -c a.c": true,
		"FAILED: [code=1] a.o\nclang -c a.c": false, "FAILED: x\ngen x": false,
		"FAILED: [code=255] a.o\nclang -c a.c\nStack dump:": false,
	} {
		assert.Equal(t, want, diagnose("ninja", output+"\nninja: build stopped", errExit).OutOfMemory, output)
	}
}
