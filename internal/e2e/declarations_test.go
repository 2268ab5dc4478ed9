package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"dagger/kiln/internal/e2e/testkit"
)

// ggmlWithPaint returns the small ggml with a header and functions from testdata/declarations.
func ggmlWithPaint(t *testing.T, version string) string {
	t.Helper()
	source := overlay(t, "ggml-small")
	testkit.Write(t, source, map[string]string{
		"include/ggml-paint.h":   testkit.Read(t, testdata("declarations", version+".h")),
		"include/ggml-foreign.h": "#include <no-such-sdk.h>\n",
	})
	appendTo(t, source, "src/ggml.c", "#define PAINT_BODY { return 0; }\n#include \"ggml-paint.h\"\n"+
		"GGML_API int litres(void) { return 0; }")
	return source
}

// checkDeclarations takes the platform's long, and returns the newer tree.
func checkDeclarations(t *testing.T, long string, flags ...string) string {
	t.Helper()
	build := kiln("build-ggml").withArgs(flags...)
	old, _ := build.withArgs("--source", ggmlWithPaint(t, "old")).build(t)
	current, _ := build.withArgs("--source", ggmlWithPaint(t, "new")).build(t)
	report := kiln("diff", old, current).run(t)
	breaking, _, _ := strings.Cut(report, "sources\n")
	assert.Equal(t, `breaking changes
  ~ enumerator GGML_COLOUR_RED: 0 -> 1
  ~ enumerator GGML_FINISH_MATT: -1 -> -2
  ~ enumerator GGML_PAINT_LIMIT: 4 -> 5
  - function ggml_paint_dry: int (void)
  ~ function ggml_paint_mix: int (struct ggml_paint **, int) -> int (struct ggml_paint **, `+long+`)
  ~ struct ggml_brush.hairs: int at offset 0 -> int at offset 4
  ~ struct ggml_brush.width: float at offset 4 -> float at offset 0
  ~ struct ggml_lid.size: int at offset 0 -> float at offset 0
  ~ struct ggml_paint: 8 bytes in 2 fields -> 8 bytes in 3 fields
  ~ struct ggml_tin: 8 bytes in 2 fields -> 16 bytes in 3 fields
  ~ typedef ggml_painter: void (int) * -> void (int, void *) *
`, breaking)
	assert.Contains(t, report, `
declarations
  + enumerator GGML_COLOUR_BLUE: 0
  + function ggml_paint_stir: int (void)
  + struct ggml_paint.glossy: bool at offset 5
  + struct ggml_tin.weight: double at offset 8
  ? "ggml-foreign.h" does not compile, so it is not compared
sizes
`)
	assert.Equal(t, "the outputs have the same files\n", kiln("diff", old, old).run(t))
	return current
}

func TestDiffShowsWhatBreaksABinding(t *testing.T) {
	t.Parallel()
	linux := checkDeclarations(t, "int64_t")
	macOS := checkDeclarations(t, "int64_t", "--platform", "darwin/arm64", "--shared")
	report := kiln("diff", linux, macOS).run(t)
	assert.Regexp(t, `^options\n`, report, "GCC and clang describe these two platforms alike")
	assert.NotContains(t, report, "+ function ")
}

// checkBreaksSince takes a tree of ggml 0.17.0.
func checkBreaksSince(t *testing.T, old string) {
	t.Helper()
	current, _ := kiln("build-ggml", "--source", realGGML(t, "1.1.1")).build(t)
	breaking, _, _ := strings.Cut(kiln("diff", old, current).run(t), "\nsources\n")
	assert.Regexp(t, `^breaking changes\n`, breaking)
	assert.Contains(t, breaking, "~ enumerator GGML_OP_MUL_MAT: 29 -> 28\n")
	assert.Contains(t, breaking, "~ struct ggml_backend_dev_caps: 4 bytes in 4 fields -> 6 bytes in 6 fields")
	assert.Contains(t, breaking, "- function ggml_type_sizef: double (enum ggml_type)\n")
	assert.Contains(t, breaking, "~ function ggml_ssm_scan: ")
	assert.NotContains(t, breaking, "function ggml_init:")
}
