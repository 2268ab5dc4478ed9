package platform

import (
	"slices"
	"strings"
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
	Name     string
	Features []CPUFeature
	// March is the compiler's -march for an Arm level.
	March string
	// Signature is the instruction set that ggml's CPU backend must use, to show that the level took effect.
	Signature string
}

// CPUFeature is one feature that a CPU reports.
type CPUFeature struct {
	// Name is the feature's name in Linux's /proc/cpuinfo.
	Name string
	// Switch is ggml's CMake option for an x86 feature.
	Switch string
	// Extension is the instruction set under which the audit counts the feature's instructions.
	Extension string
	// OnHost says that this machine's CPU has the feature.
	OnHost bool
}

// Enables reports whether the level turns on one of CPUSwitches.
func (l CPULevel) Enables(option string) bool {
	return slices.ContainsFunc(l.Features, func(f CPUFeature) bool { return f.Switch == option })
}

// Allows reports whether code for the level may use an instruction set.
func (l CPULevel) Allows(extension string) bool {
	return slices.ContainsFunc(l.Features, func(f CPUFeature) bool { return f.Extension == extension })
}

// Includes reports whether every CPU of the level also runs code for the other level.
func (l CPULevel) Includes(other CPULevel) bool {
	return !slices.ContainsFunc(other.Features, func(f CPUFeature) bool { return !slices.Contains(l.Features, f) })
}

func (l CPULevel) runsOnHost() bool {
	return !slices.ContainsFunc(l.Features, func(f CPUFeature) bool { return !f.OnHost })
}

// with returns a level that adds features to l.
func (l CPULevel) with(name, signature string, features ...CPUFeature) CPULevel {
	return CPULevel{Name: name, Signature: signature, Features: slices.Concat(l.Features, features)}
}

func (l CPULevel) withMarch(march string) CPULevel {
	l.March = march
	return l
}

// CPULevel returns the level of that name. It returns the zero level for AllCPUs, Native and unknown names.
func (p *Platform) CPULevel(name string) CPULevel {
	for _, level := range p.CPULevels {
		if level.Name == name {
			return level
		}
	}
	return CPULevel{}
}

// LevelsIn returns the platform's own levels among those of a value of --cpu, from the oldest CPU to the newest.
func (p *Platform) LevelsIn(cpu string) []CPULevel {
	names := strings.Split(cpu, ",")
	return slices.DeleteFunc(slices.Clone(p.CPULevels),
		func(l CPULevel) bool { return !slices.Contains(names, l.Name) })
}

// JoinLevels returns the value of --cpu for the levels.
func JoinLevels(levels []CPULevel) string {
	var names []string
	for _, level := range levels {
		names = append(names, level.Name)
	}
	return strings.Join(names, ",")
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
func (p *Platform) RunsOnHost(cpu string) bool {
	lowest, _, _ := strings.Cut(cpu, ",")
	return p == Find(Host()) && slices.Contains(p.CPUNames(), lowest) && p.CPULevel(lowest).runsOnHost()
}
