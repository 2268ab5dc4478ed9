package platform

import (
	"runtime"

	"golang.org/x/sys/cpu"

	"dagger/kiln/internal/output/binary"
)

// Go does not read every feature on macOS, where each CPU has those of the M1.
const isMac = runtime.GOOS == "darwin"

var (
	armBaseline   = CPULevel{Name: "baseline", March: "armv8-a"}
	armDotProduct = armBaseline.with("dotprod", binary.DotProduct,
		CPUFeature{Name: "asimdhp", Extension: binary.FP16, OnHost: cpu.ARM64.HasASIMDHP || isMac},
		CPUFeature{Name: "asimddp", Extension: binary.DotProduct, OnHost: cpu.ARM64.HasASIMDDP || isMac},
	).withMarch("armv8.2-a+dotprod+fp16")
	armI8MM = armDotProduct.with("i8mm", binary.I8MM,
		CPUFeature{Name: "i8mm", Extension: binary.I8MM, OnHost: cpu.ARM64.HasI8MM},
	).withMarch(armDotProduct.March + "+i8mm")
	armSVE = armI8MM.with("sve", binary.SVE,
		CPUFeature{Name: "sve", Extension: binary.SVE, OnHost: cpu.ARM64.HasSVE},
	).withMarch(armI8MM.March + "+sve")
)

var armLevels = []CPULevel{armBaseline, armDotProduct, armI8MM, armSVE}

var armVariants = map[string]Variant{
	"v8.0": {Level: "baseline", Runs: []string{"baseline"}},
	"v8.1": {Runs: []string{"baseline"}},
}

func marchOptions(level CPULevel) []string { return []string{"-DGGML_CPU_ARM_ARCH=" + level.March} }
