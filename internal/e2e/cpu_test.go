package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

// emulatedLevel is a CPU level on QEMU. has is a CPU model with just the level's features, or "" if QEMU cannot emulate
// them. below is an older model, and lacks names the level's features that the older model lacks.
type emulatedLevel struct{ platform, level, has, below, lacks string }

const (
	amd64, arm64 = "linux/amd64", "linux/arm64"
	avx512       = "avx512f, avx512cd, avx512vl, avx512dq, avx512bw"
)

var emulatedLevels = []emulatedLevel{
	{amd64, "avx", "SandyBridge", "Nehalem", "avx"},
	{amd64, "avx2", "Haswell", "SandyBridge", "avx2, bmi2, fma, f16c"},
	{amd64, "avx-vnni", "", "Haswell", "avx_vnni"},
	{amd64, "avx512-vnni", "", "Haswell", avx512 + ", avx512_vnni"},
	{amd64, "avx512-bf16", "", "Haswell", avx512 + ", avx512_vnni, avx512_bf16"},
	{arm64, "dotprod", dotprodArm, baselineArm, "asimdhp, asimddp"},
	{arm64, "i8mm", "max,sve=off,sme=off", dotprodArm, "i8mm"},
	{arm64, "sve", "max,sve256=on,sme=off", "max,sve=off,sme=off", "sve"},
}

func (l emulatedLevel) on(model string, args ...string) command {
	if l.platform == arm64 {
		return cmd(qemu(model)...).withArgs(args...)
	}
	return cmd("qemu-x86_64", "-cpu", model).withArgs(args...)
}

func TestHeavyProgramOnAnOlderCPUSaysWhatIsMissing(t *testing.T) {
	t.Parallel()
	for i, l := range emulatedLevels {
		t.Run(l.level, func(t *testing.T) {
			build := kiln("build-llama", "--source", smallLlama(t), "--programs", "llama-diffusion-cli",
				"--platform", l.platform, "--cpu", l.level)
			if i%2 == 1 {
				build = build.withArgs("--shared")
			}
			tree, _ := build.build(t)
			exe := filepath.Join(tree, "bin", "llama-diffusion-cli")
			assert.Contains(t, l.on(l.below, exe).fail(t),
				"ggml: this CPU lacks "+l.lacks+", which this build for --cpu "+l.level+" needs")
			if l.has != "" {
				assert.Contains(t, l.on(l.has, exe).run(t), "16, 1 back ends")
			}
			// The fixture's program never reaches the instruction that this level adds.
			if l.level == "avx-vnni" {
				assert.Contains(t, l.on(l.below, exe).with("KILN_SKIP_CPU_CHECK=1").run(t), "16, 1 back ends")
			}
		})
	}
}

func TestHeavyAuditKnowsTheInstructionsOfEachLevel(t *testing.T) {
	t.Parallel()
	for level, beyond := range map[string]struct{ instruction, extension string }{
		"avx":         {"vpaddd %ymm0,%ymm0,%ymm0", "AVX2"},
		"avx-vnni":    {"vpdpbusd %zmm0,%zmm0,%zmm0", "AVX-512 VNNI"},
		"avx512-bf16": {"{vex} vpdpbusd %ymm0,%ymm0,%ymm0", "AVX-VNNI"},
	} {
		// ggml.c also has the CPUID of kiln's own check, which must not exempt the file.
		source := smallLlama(t)
		appendTo(t, source, "ggml/src/ggml.c", `__asm__(".text; `+beyond.instruction+`");`)
		log := kiln("build-ggml", "--source", source, "--cpu", level, "-o", t.TempDir()).fail(t)
		assert.Contains(t, log, "lib/libggml-base.a has "+beyond.extension+" instructions")
	}
}
