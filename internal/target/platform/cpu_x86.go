package platform

import (
	"slices"

	"golang.org/x/sys/cpu"

	"dagger/kiln/internal/output/binary"
)

var (
	sse42      = CPUFeature{"sse4_2", "GGML_SSE42", binary.SSE4, cpu.X86.HasSSE42}
	avxVNNI    = CPUFeature{"avx_vnni", "GGML_AVX_VNNI", binary.AVXVNNI, cpu.X86.HasAVXVNNI}
	avx512VNNI = CPUFeature{"avx512_vnni", "GGML_AVX512_VNNI", binary.AVX512VNNI, cpu.X86.HasAVX512VNNI}
	avx512BF16 = CPUFeature{"avx512_bf16", "GGML_AVX512_BF16", binary.AVX512BF16, cpu.X86.HasAVX512BF16}
)

var (
	x86Baseline = CPULevel{Name: "baseline"}
	x86AVX      = x86Baseline.with("avx", binary.AVX,
		sse42,
		CPUFeature{"avx", "GGML_AVX", binary.AVX, cpu.X86.HasAVX})
	// The signature stays AVX, because floating-point code for AVX2 need not have any newer instruction.
	x86AVX2 = x86AVX.with("avx2", binary.AVX,
		CPUFeature{"avx2", "GGML_AVX2", binary.AVX2, cpu.X86.HasAVX2},
		CPUFeature{"bmi2", "GGML_BMI2", binary.AVX2, cpu.X86.HasBMI2},
		CPUFeature{"fma", "GGML_FMA", binary.AVX2, cpu.X86.HasFMA},
		// Go does not report F16C, which every CPU with AVX2 has.
		CPUFeature{"f16c", "GGML_F16C", binary.AVX2, cpu.X86.HasAVX2})
	x86AVX512 = x86AVX2.with("avx512", binary.AVX512,
		CPUFeature{"avx512f", "GGML_AVX512", binary.AVX512, cpu.X86.HasAVX512F},
		CPUFeature{"avx512cd", "GGML_AVX512", binary.AVX512, cpu.X86.HasAVX512CD},
		CPUFeature{"avx512vl", "GGML_AVX512", binary.AVX512, cpu.X86.HasAVX512VL},
		CPUFeature{"avx512dq", "GGML_AVX512", binary.AVX512, cpu.X86.HasAVX512DQ},
		CPUFeature{"avx512bw", "GGML_AVX512", binary.AVX512, cpu.X86.HasAVX512BW})
	x86AVX512VNNI = x86AVX512.with("avx512-vnni", binary.AVX512VNNI, avx512VNNI)
	x86AMX        = x86AVX512.with("amx", binary.AMX,
		avxVNNI,
		CPUFeature{"avx512vbmi", "GGML_AVX512_VBMI", binary.AVX512VBMI, cpu.X86.HasAVX512VBMI},
		avx512VNNI,
		avx512BF16,
		CPUFeature{"amx_tile", "GGML_AMX_TILE", binary.AMX, cpu.X86.HasAMXTile},
		CPUFeature{"amx_int8", "GGML_AMX_INT8", binary.AMX, cpu.X86.HasAMXInt8},
		CPUFeature{"amx_bf16", "GGML_AMX_BF16", binary.AMX, cpu.X86.HasAMXBF16})
)

var x86Levels = []CPULevel{
	x86Baseline,
	x86AVX,
	x86AVX2,
	x86AVX2.with("avx-vnni", binary.AVXVNNI, avxVNNI),
	x86AVX512,
	x86AVX512VNNI,
	x86AVX512.with("avx512-bf16", binary.AVX512BF16, avx512VNNI, avx512BF16),
	x86AMX,
}

var x86Variants = map[string]Variant{
	"v1": {Level: "baseline", Runs: []string{"baseline"}},
	"v2": {Runs: []string{"baseline"}},
	"v3": {Level: "avx2", Runs: []string{"baseline", "avx", "avx2"}},
	"v4": {Level: "avx512", Runs: []string{"baseline", "avx", "avx2", "avx512"}},
}

// switchesOnly is CPUOptions for x86, on which ggml's switches choose a level.
func switchesOnly(CPULevel) []string { return nil }

// CPUSwitches lists every CMake option of ggml that a level can enable.
func CPUSwitches() []string {
	var switches []string
	for _, feature := range x86AMX.Features {
		switches = append(switches, feature.Switch)
	}
	return slices.Compact(switches)
}
