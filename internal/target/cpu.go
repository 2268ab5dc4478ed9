package target

import "slices"

// Native is the one CPU level that depends on the build machine.
const Native = "native"

// AllCPUs builds every level as a plugin, of which ggml loads the best that the machine can run.
const AllCPUs = "all"

// Plugins reports whether the backends are loaded at run time, and not linked.
func (t Target) Plugins() bool { return t.CPU == AllCPUs }

// CPULevels lists each platform's values of --cpu.
var CPULevels = map[string][]string{
	LinuxAMD64: {"baseline", "avx2", "avx512", "amx", AllCPUs, Native},
	LinuxArm64: {"baseline", "dotprod", AllCPUs, Native},
	MacOS:      {"dotprod", AllCPUs, Native},
}

// DefaultCPU is each platform's default: Haswell and Zen, Cortex-A55 and Neoverse N1, and the M1.
var DefaultCPU = map[string]string{LinuxAMD64: "avx2", LinuxArm64: "dotprod", MacOS: "dotprod"}

var (
	avx2   = []string{"GGML_SSE42", "GGML_AVX", "GGML_AVX2", "GGML_BMI2", "GGML_FMA", "GGML_F16C"}
	avx512 = slices.Concat(avx2, []string{"GGML_AVX512"})
	amx    = slices.Concat(avx512, []string{
		"GGML_AVX_VNNI", "GGML_AVX512_VBMI", "GGML_AVX512_VNNI", "GGML_AVX512_BF16",
		"GGML_AMX_TILE", "GGML_AMX_INT8", "GGML_AMX_BF16",
	})
	levelOptions = map[string][]string{"avx2": avx2, "avx512": avx512, "amx": amx, Native: {"GGML_NATIVE"}}
	// For Linux only. A compiler for macOS starts from the M1, which has both extensions.
	armArchs = map[string]string{"baseline": "armv8-a", "dotprod": "armv8.2-a+dotprod+fp16"}
)

// InstructionSetOptions lists every ggml option that selects x86 instructions.
var InstructionSetOptions = slices.Concat(amx, []string{"GGML_NATIVE"})

// CPUOptions sets every instruction-set option, on or off. ggml's defaults for them change with
// SOURCE_DATE_EPOCH and with GGML_NATIVE, so none is left to it.
func (t Target) CPUOptions() []string {
	options := make([]string, len(InstructionSetOptions))
	for i, option := range InstructionSetOptions {
		options[i] = Switch(option, slices.Contains(levelOptions[t.CPU], option))
	}
	if t.Platform == LinuxArm64 {
		options = append(options, "-DGGML_CPU_ARM_ARCH="+armArchs[t.CPU])
	}
	return append(options, Switch("GGML_CPU_ALL_VARIANTS", t.Plugins()), Switch("GGML_BACKEND_DL", t.Plugins()))
}
