package timing

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestReportLeavesOutTheFilesOfAStepThatWasCached(t *testing.T) {
	start := time.Unix(1000, 0)
	steps := []Step{
		{
			Name: "llama", Start: start.Add(2 * time.Second), Took: 9 * time.Second,
			Phases: []Phase{{"configuring", time.Second}, {"compiling", 8 * time.Second}},
			Compiles: []Compile{
				{Source: "/w/src/a.cpp", Language: "CXX", Took: 3 * time.Second, CPU: 2 * time.Second, Memory: 9e8},
				{Source: "/w/src/b.cpp", Language: "CXX", Took: 8 * time.Second, CPU: 7 * time.Second, Memory: 2e8},
			},
		},
		{Name: "ggml", Start: start.Add(-time.Hour), Compiles: []Compile{{Source: "a.cu", Language: "CUDA"}}},
	}
	assert.Equal(t, `
step   start  time    phases
ggml          cached
llama  2.0 s  9.0 s   configuring 1.0 s, compiling 8.0 s

language  files  CPU time  peak memory
C++       2      9.0 s     900 MB

slowest files  time   CPU time  peak memory
src/b.cpp      8.0 s  7.0 s     200 MB
src/a.cpp      3.0 s  2.0 s     900 MB
`, Report(start, steps))
}
