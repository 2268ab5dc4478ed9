package platform

import (
	"slices"
	"strings"
)

// DarwinUniversal is macOS on both of its processors.
var DarwinUniversal = &Platform{
	Name:       "darwin/universal",
	OS:         darwin,
	Halves:     []*Platform{DarwinAMD64, DarwinArm64},
	AppleArchs: slices.Concat(DarwinAMD64.AppleArchs, DarwinArm64.AppleArchs),
	Backends:   DarwinArm64.Backends,
	WheelTag:   WheelTag{System: TagMacOS, Processor: "universal2"},
}

// LevelIn returns the platform's own CPU level among the levels of a universal build, such as "avx2,dotprod". It
// returns the default if there is no such level.
func (p *Platform) LevelIn(levels string) string {
	for level := range strings.SplitSeq(levels, ",") {
		if slices.Contains(p.CPUNames(), level) {
			return level
		}
	}
	return p.DefaultCPU
}
