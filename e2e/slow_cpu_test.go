//go:build slow

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

// A level that QEMU cannot emulate is still built, and so audited for its instructions.
func TestEachCPULevelPassesGGMLsTestsOnACPUWithJustItsFeatures(t *testing.T) {
	for _, l := range emulatedLevels {
		t.Run(l.level, func(t *testing.T) {
			tree, _ := kiln("build-ggml", "--source", realGGML(t, "1.1.1"), "--platform", l.platform, "--cpu", l.level,
				"--programs", "test-quantize-fns,simple-ctx").build(t)
			tests, example := filepath.Join(tree, "bin", "test-quantize-fns"), filepath.Join(tree, "bin", "simple-ctx")
			assert.Contains(t, l.on(l.below, tests).fail(t), "this CPU lacks "+l.lacks+", which")
			if l.has != "" {
				assert.Contains(t, l.on(l.has, tests).run(t), "Testing q4_0")
				assert.Contains(t, l.on(l.has, example).run(t), "[ 60.00 55.00 50.00 110.00")
			}
		})
	}
}
