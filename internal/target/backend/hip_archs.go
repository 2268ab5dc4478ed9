package backend

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var hipArchPattern = regexp.MustCompile(`^(gfx[0-9a-f]{3,4}|gfx\d+(?:-\d+)?-generic)(:sramecc[+-])?(:xnack[+-])?$`)

// IsHIPArch tells AMD's architectures from NVIDIA's in a list that has both.
func IsHIPArch(text string) bool { return strings.HasPrefix(strings.ToLower(text), "gfx") }

// ParseHIPArch reads an AMD architecture as rocminfo prints it, and returns the architecture in lower case.
func ParseHIPArch(text string) (string, error) {
	arch := strings.ToLower(text)
	if !hipArchPattern.MatchString(arch) {
		return "", fmt.Errorf("%q is not an AMD architecture: give names such as gfx942, gfx1100 or gfx90a:xnack- "+
			"(`rocminfo` prints yours)", text)
	}
	return arch, nil
}

// HIPProcessor returns an architecture without its features: gfx90a for gfx90a:xnack-.
func HIPProcessor(arch string) string {
	processor, _, _ := strings.Cut(arch, ":")
	return processor
}

// CheckHIPArch refuses an architecture that is not among those that the compiler knows.
func CheckHIPArch(arch string, known []string) error {
	name := HIPProcessor(arch)
	if !slices.Contains(known, name) {
		return fmt.Errorf("this ROCm does not know architecture %s: choose from %s, or use a later ROCm",
			name, strings.Join(known, " "))
	}
	return nil
}

// DefaultHIPArchs lists the GPUs in common use that the compiler knows. AMD has no counterpart of PTX, so each GPU
// needs its own machine code.
func DefaultHIPArchs(known []string) []string {
	common := []string{
		"gfx1030", "gfx1100", "gfx1101", "gfx1102", "gfx1150", "gfx1151", "gfx1200", "gfx1201",
		"gfx908", "gfx90a", "gfx942", "gfx950",
	}
	return slices.DeleteFunc(common, func(arch string) bool { return !slices.Contains(known, arch) })
}
