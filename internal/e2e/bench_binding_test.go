//go:build bench

package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// TestBenchBinding times `kiln build` of one target of examples/binding on real ggml, after an edit of the binding.
func TestBenchBinding(t *testing.T) {
	b, times := newBinding(t, realGGML(t, "1.1.1")), timings{}
	for _, language := range []string{"python", "node"} {
		for _, tree := range []string{"linux", "windows", "macos"} {
			name := language + "-" + tree
			build := b.kiln("build", name, "-o", "out")
			build.run(t)
			for range 3 {
				start := time.Now()
				appendTo(t, b.path(language), "square.c", fmt.Sprintf("int edit_%d = 1;", start.UnixNano()))
				log := build.run(t)
				times.add(name, time.Since(start).Seconds())
				assert.Regexp(t, `\n`+tree+` .* up to date\n`+name+` .* built\n`, log)
			}
			assert.Less(t, times.best(name), 10.0)
		}
	}
}
