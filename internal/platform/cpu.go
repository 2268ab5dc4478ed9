package platform

import (
	"runtime"
	"slices"

	"golang.org/x/sys/cpu"

	"dagger/kiln/internal/binary"
)

// The values of --cpu that every platform has.
const (
	// AllCPUs builds every level as a plugin. ggml loads the best plugin that the machine can run.
	AllCPUs = "all"
	// Native builds for the builder's own CPU.
	Native = "native"
)

// CPULevel is a set of instructions that an output may use.
type CPULevel struct {
	// Name is the value of --cpu.
	Name string
	// Switches lists the CMake options of ggml that enable an x86 level.
	Switches []string
	// March is the compiler's -march for an Arm level.
	March string
	// Extensions lists the instruction sets that the level allows. ggml's CPU backend must use the last one.
	Extensions []string
	// OnHost says that this machine's CPU has the level, provided that its architecture is the level's.
	OnHost bool
}

var (
	avx2Switches   = []string{"GGML_SSE42", "GGML_AVX", "GGML_AVX2", "GGML_BMI2", "GGML_FMA", "GGML_F16C"}
	avx512Switches = slices.Concat(avx2Switches, []string{"GGML_AVX512"})
	amxSwitches    = slices.Concat(avx512Switches, []string{
		"GGML_AVX_VNNI", "GGML_AVX512_VBMI", "GGML_AVX512_VNNI", "GGML_AVX512_BF16",
		"GGML_AMX_TILE", "GGML_AMX_INT8", "GGML_AMX_BF16",
	})
)

// CPUSwitches lists every CMake option of ggml that a level can enable.
var CPUSwitches = amxSwitches

var x86Levels = []CPULevel{
	{Name: "baseline", OnHost: true},
	{
		Name:       "avx2",
		Switches:   avx2Switches,
		Extensions: []string{binary.SSE4, binary.AVX},
		OnHost:     cpu.X86.HasAVX2 && cpu.X86.HasBMI2 && cpu.X86.HasFMA,
	},
	{
		Name:       "avx512",
		Switches:   avx512Switches,
		Extensions: []string{binary.SSE4, binary.AVX, binary.AVX512},
		OnHost:     cpu.X86.HasAVX512VL && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ,
	},
	{
		Name:     "amx",
		Switches: amxSwitches,
		Extensions: []string{
			binary.SSE4, binary.AVX, binary.AVX512, binary.VNNI, binary.AVX512VBMI, binary.AVX512BF16, binary.AMX,
		},
		OnHost: cpu.X86.HasAMXBF16,
	},
}

var (
	armBaseline   = CPULevel{Name: "baseline", March: "armv8-a", OnHost: true}
	armDotProduct = CPULevel{
		Name:       "dotprod",
		March:      "armv8.2-a+dotprod+fp16",
		Extensions: []string{binary.FP16, binary.DotProduct},
		OnHost:     cpu.ARM64.HasASIMDDP || runtime.GOOS == "darwin",
	}
)

func noCPUOptions(CPULevel) []string { return nil }

// CPULevel returns the level of that name. It returns the zero level for AllCPUs, Native and unknown names.
func (p *Platform) CPULevel(name string) CPULevel {
	for _, level := range p.CPULevels {
		if level.Name == name {
			return level
		}
	}
	return CPULevel{}
}

// CPUNames lists the platform's values of --cpu.
func (p *Platform) CPUNames() []string {
	var names []string
	for _, level := range p.CPULevels {
		names = append(names, level.Name)
	}
	return append(names, AllCPUs, Native)
}

// RunsOnHost reports whether this machine can run an output for the platform and a value of --cpu.
func (p *Platform) RunsOnHost(cpuName string) bool {
	return p.Name == Host() && (cpuName == AllCPUs || cpuName == Native || p.CPULevel(cpuName).OnHost)
}
