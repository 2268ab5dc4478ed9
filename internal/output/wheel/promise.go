package wheel

import (
	"regexp"
	"slices"

	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/target/platform"
)

// moduleSuffix matches a module for one version of CPython: the ABI without "cp", and the system.
var moduleSuffix = regexp.MustCompile(`\.cpython-(\d+t?)-([\w-]+)\.so$`)

// IsForAnotherPython reports whether a file is named as a module for another ABI or another system than the wheel's.
func (n Name) IsForAnotherPython(file string, target *platform.Platform) bool {
	module := moduleSuffix.FindStringSubmatch(file)
	return module != nil && (!slices.Contains(n.ABIs, "cp"+module[1]) || module[2] != target.PythonSystem)
}

var platformTag = regexp.MustCompile(`^([a-z]+)_(\d+)_(\d+)_(\w+)$`)

// Promise returns the platform that the tags name, or nil, and the oldest glibc or macOS among the tags.
func (n Name) Promise() (target *platform.Platform, minimum string) {
	for _, tag := range n.Platforms {
		match := platformTag.FindStringSubmatch(tag)
		if match == nil {
			continue
		}
		for _, candidate := range platform.All {
			isNamed := candidate.WheelTag == platform.WheelTag{System: match[1], Processor: match[4]}
			if !isNamed || candidate.PythonSystem == "" {
				continue
			}
			target = candidate
			version := match[2] + "." + match[3]
			if minimum == "" || binary.Older(version, minimum) {
				minimum = version
			}
		}
	}
	return target, minimum
}
