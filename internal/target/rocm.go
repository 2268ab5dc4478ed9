package target

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var hipArchPattern = regexp.MustCompile(`^(gfx[0-9a-f]{3,4}|gfx\d+(?:-\d+)?-generic)(:sramecc[+-])?(:xnack[+-])?$`)

// IsHIPArch tells AMD's architectures from NVIDIA's in a list that has both.
func IsHIPArch(text string) bool { return strings.HasPrefix(strings.ToLower(text), "gfx") }

// ParseHIPArch reads an AMD architecture as rocminfo prints it, and returns it in lower case.
func ParseHIPArch(text string) (string, error) {
	arch := strings.ToLower(text)
	if !hipArchPattern.MatchString(arch) {
		return "", fmt.Errorf("%q is not an AMD architecture: give names such as gfx942, gfx1100 or gfx90a:xnack- (`rocminfo` prints yours)", text)
	}
	return arch, nil
}

// HIPProcessor returns an architecture without its features: gfx90a for gfx90a:xnack-.
func HIPProcessor(arch string) string {
	processor, _, _ := strings.Cut(arch, ":")
	return processor
}

// CheckHIPArch refuses an architecture that a compiler, which knows those in known, cannot compile.
func CheckHIPArch(arch string, known []string) error {
	name := HIPProcessor(arch)
	if !slices.Contains(known, name) {
		return fmt.Errorf("this ROCm does not know architecture %s: choose from %s, or use a later ROCm", name, strings.Join(known, " "))
	}
	return nil
}

// DefaultHIPArchs lists the GPUs in common use, less what a compiler does not know. AMD has no counterpart of PTX,
// so each needs code of its own.
func DefaultHIPArchs(known []string) []string {
	return slices.DeleteFunc([]string{
		"gfx1030", "gfx1100", "gfx1101", "gfx1102", "gfx1150", "gfx1151", "gfx1200", "gfx1201", "gfx908", "gfx90a", "gfx942", "gfx950",
	}, func(arch string) bool { return !slices.Contains(known, arch) })
}

// HIPArchs is the part of GPUArchs that is for ROCm.
func (t Target) HIPArchs() []string {
	return slices.DeleteFunc(slices.Clone(t.GPUArchs), func(arch string) bool { return !IsHIPArch(arch) })
}

// CUDAArchs is the rest.
func (t Target) CUDAArchs() []string { return slices.DeleteFunc(slices.Clone(t.GPUArchs), IsHIPArch) }
