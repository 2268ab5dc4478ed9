package progress

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/sys/timing"
)

var eraseLines = regexp.MustCompile(`\r\x1b\[(\d+)A\x1b\[J`)

// screen returns the lines that a terminal shows after the output.
func screen(output string) []string {
	var lines []string
	erasures := eraseLines.FindAllStringSubmatch(output, -1)
	for i, text := range eraseLines.Split(output, -1) {
		for line := range strings.Lines(text) {
			lines = append(lines, strings.TrimSuffix(line, "\n"))
		}
		if i < len(erasures) {
			count, _ := strconv.Atoi(erasures[i][1])
			lines = lines[:len(lines)-count]
		}
	}
	return lines
}

func TestTerminalHasOneLineForEachStepBelowTheMessages(t *testing.T) {
	var out strings.Builder
	board := newBoard(&out, func() (int, int) { return 70, 24 })
	ggml, llama := NewMeter(board, board, "ggml"), NewMeter(board, board, "llama source")
	ggml.Phase("compiling", ", 2 at a time")
	llama.Begin()
	for _, line := range []string{"-- Found OpenMP", "[1/4] Building C object a.o", "a.c:1: warning: unused"} {
		ggml.Relay(line)
	}
	ggml.Show(Status{Fraction: 0.5, Detail: "2 of 4", Left: 3 * time.Minute})
	llama.Result(strings.Repeat("long ", 20))
	assert.Equal(t, []string{
		"[ggml] a.c:1: warning: unused",
		"ggml          [##########----------] 2 of 4, about 3 min left",
		"llama source  " + strings.Repeat("long ", 11),
	}, screen(out.String()))

	ggml.End(errors.New("failed"))
	assert.Equal(t, "ggml          stopped", screen(out.String())[1])
}

func TestLowTerminalShowsTheLatestSteps(t *testing.T) {
	var out strings.Builder
	board := newBoard(&out, func() (int, int) { return 80, 3 })
	for _, label := range []string{"a", "b", "c"} {
		NewMeter(board, board, label).Begin()
	}
	assert.Equal(t, []string{"b  running", "c  running"}, screen(out.String()))
}

func TestPlainLinesComeAtACalmRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		meter := NewMeter(&out, nil, "ggml")
		meter.Phase("compiling", "")
		for second := range 3600 {
			time.Sleep(time.Second)
			meter.Relay("[7/9] Building CUDA object a.o")
			meter.Show(Status{Detail: strconv.Itoa(second + 1)})
		}
		lines := strings.Split(out.String(), "\n")
		require.Less(t, len(lines), 75)
		assert.Equal(t, []string{"[ggml] compiling", "[ggml] 10", "[ggml] 20"}, lines[:3])
		assert.Greater(t, len(lines), 60, "a job that prints nothing for long looks stuck")
		done, total := meter.NinjaCounts()
		assert.Equal(t, []int{7, 9}, []int{done, total})
		assert.Equal(t, []timing.Phase{{Name: "compiling", Took: time.Hour}}, meter.End(nil).Phases)
	})
}

func TestRoughly(t *testing.T) {
	for seconds, want := range map[int]string{1: "5 s", 42: "40 s", 89: "2 min", 2620: "44 min", 20000: "5.6 h"} {
		assert.Equal(t, want, Roughly(time.Duration(seconds)*time.Second))
	}
}

const gccWarning = `[1/9] Building CXX object a.o
In file included from a.h:2,
                 from a.cpp:1:
b.h: In instantiation of 'void f(T) [with T = int]':
a.cpp:9:4:   required from here
b.h:NUMBER:5: warning: unused variable 'x' [-Wunused-variable]
    3 |     int x;
      |         ^
b.h:1:1: note: declared here`

const nvccWarning = `[2/9] Building CUDA object k.o
k.cu(4): warning #177-D: variable "y" was declared but never referenced
      int y;
          ^
Remark: The warnings can be suppressed with "-diag-suppress <warning-number>"
ptxas info    : Used 8 registers
    0 bytes stack frame`

func TestWarningsAreShortenedAndFailuresAreNot(t *testing.T) {
	output := []string{"CMakeLists.txt:1: warning: before Ninja", nvccWarning, nvccWarning}
	for line := range 20 {
		output = append(output, strings.Replace(gccWarning, "NUMBER", strconv.Itoa(line/2), 1))
	}
	failure := "FAILED: c.o\nc.c: In function 'main':\nc.c:1:1: warning: odd\nc.c:2:1: error: bad\n    2 | bad"
	output = append(output, "[3/9] Building C object c.o", failure)
	relay := func(allWarnings bool) string {
		var out strings.Builder
		meter := NewMeter(&out, nil, "ggml")
		meter.AllWarnings = allWarnings
		for line := range strings.SplitSeq(strings.Join(output, "\n"), "\n") {
			meter.Relay(line)
		}
		meter.End(nil)
		return strings.ReplaceAll(out.String(), "[ggml] ", "")
	}
	assert.Equal(t, `CMakeLists.txt:1: warning: before Ninja
k.cu(4): warning #177-D: variable "y" was declared but never referenced
ptxas info    : Used 8 registers
    0 bytes stack frame
ptxas info    : Used 8 registers
    0 bytes stack frame
b.h:0:5: warning: unused variable 'x' [-Wunused-variable]
b.h:1:5: warning: unused variable 'x' [-Wunused-variable]
b.h:2:5: warning: unused variable 'x' [-Wunused-variable]
b.h:3:5: warning: unused variable 'x' [-Wunused-variable]
`+failure+`
compiler warnings not shown: 6. The CLI's --keep-work shows them all
`, relay(false))
	assert.Equal(t, 20, strings.Count(relay(true), "note: declared here"))
}
