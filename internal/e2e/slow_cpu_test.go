//go:build slow

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"dagger/kiln/internal/target/platform"
)

func ggmlTestsFor(t *testing.T, target, level string) (tests, example string) {
	t.Helper()
	tree, _ := kiln("build-ggml", "--source", realGGML(t, "1.1.1"), "--platform", target, "--cpu", level,
		"--programs", "test-quantize-fns,simple-ctx").build(t)
	return filepath.Join(tree, "bin", "test-quantize-fns"), filepath.Join(tree, "bin", "simple-ctx")
}

// A level that QEMU cannot emulate is still built, and so audited for its instructions.
func TestEachCPULevelPassesGGMLsTestsOnACPUWithJustItsFeatures(t *testing.T) {
	for _, l := range emulatedLevels {
		t.Run(l.level, func(t *testing.T) {
			tests, example := ggmlTestsFor(t, l.platform, l.level)
			assert.Contains(t, l.on(l.below, tests).fail(t), "this CPU lacks "+l.lacks+", which")
			if l.has != "" {
				assert.Contains(t, l.on(l.has, tests).run(t), "Testing q4_0")
				assert.Contains(t, l.on(l.has, example).run(t), simpleCtxProduct)
			}
		})
	}
}

// QEMU emulates no VNNI, AVX-512 or AMX, so those levels run only on a machine that has them.
func TestEachCPULevelOfThisMachinePassesGGMLsTests(t *testing.T) {
	for _, level := range platform.Default.CPULevels {
		if !platform.Default.RunsOnHost(level.Name) {
			t.Logf("this machine cannot run %s", level.Name)
			continue
		}
		t.Run(level.Name, func(t *testing.T) {
			tests, example := ggmlTestsFor(t, amd64, level.Name)
			assert.Contains(t, cmd(tests).run(t), "Testing q4_0")
			assert.Contains(t, cmd(example).run(t), simpleCtxProduct)
		})
	}
}
