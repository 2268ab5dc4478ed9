package cmakebuild

import (
	"path"

	"dagger/kiln/internal/target/platform"
)

// Halves returns a step for each half of a universal build, or else the step itself. One CMake build for both
// processors would get ggml's generic code, without the kernels for either processor.
func (c *Compile) Halves() Projects {
	var steps Projects
	for _, target := range c.Settings.Platform().Halves {
		half := *c
		half.Half = HalfName(target)
		half.Settings.Target = c.Settings.Half(target)
		half.Toolchain.MacOSArchs = target.AppleArchs
		half.Parallel = true
		steps = append(steps, &half)
	}
	if steps == nil {
		return Projects{c}
	}
	return steps
}

// HalfName returns the value of Compile.Half for a half.
func HalfName(half *platform.Platform) string { return path.Base(half.Name) }

// PartName names the step that builds an engine for one half of a universal tree, and that step's directories. half is
// empty for other trees.
func PartName(engine, half string) string {
	if half == "" {
		return engine
	}
	return engine + "-" + half
}
