package platform

import "dagger/kiln/internal/target/backend"

// DarwinArm64 is macOS on Apple's own processors.
var DarwinArm64 = &Platform{
	Name:       "darwin/arm64",
	OS:         darwin,
	AppleArchs: []string{"arm64"},
	CPULevels: []CPULevel{
		// A compiler for macOS targets the M1 by default.
		armDotProduct.withMarch(""),
		// The M2 has all of Armv8.6.
		armI8MM.withMarch("armv8.6-a+dotprod+fp16+i8mm"),
	},
	DefaultCPU: "dotprod", // the M1
	CPUOptions: func(level CPULevel) []string {
		if level.March == "" {
			return nil
		}
		return marchOptions(level)
	},
	BaselinePlugin: "-apple_m1.so",
	Variants:       map[string]Variant{},
	Backends:       []*backend.Backend{backend.BLAS, backend.Metal, backend.OpenCL, backend.RPC, backend.Vulkan},
	RustTarget:     "aarch64-apple-darwin",
	CondaPython:    "osx-arm64",
	NodeCPUs:       []string{"arm64"},
	WheelTag:       WheelTag{System: TagMacOS, Processor: "arm64"},
	PythonSystem:   "darwin",
	Libtorch:       "macos-arm64",
}
