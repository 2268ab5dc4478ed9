package platform

import (
	"cmp"
	"slices"
)

// DarwinUniversal is macOS on both of its processors.
var DarwinUniversal = &Platform{
	Name:        "darwin/universal",
	OS:          darwin,
	Halves:      []*Platform{DarwinAMD64, DarwinArm64},
	AppleArchs:  slices.Concat(DarwinAMD64.AppleArchs, DarwinArm64.AppleArchs),
	Backends:    DarwinArm64.Backends,
	CondaPython: "osx-arm64",
	NodeCPUs:    []string{"x64", "arm64"},
	WheelTag:    WheelTag{System: TagMacOS, Processor: "universal2"},
}

// CPUOfHalf returns the platform's own part of a universal build's --cpu, such as "avx2,dotprod". It returns the
// default if there is no such part.
func (p *Platform) CPUOfHalf(cpu string) string {
	if cpu == AllCPUs {
		return cpu
	}
	return cmp.Or(JoinLevels(p.LevelsIn(cpu)), p.DefaultCPU)
}
