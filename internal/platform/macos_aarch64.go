package platform

import "dagger/kiln/internal/backend"

// DarwinArm64 is macOS on Apple's own processors.
var DarwinArm64 = &Platform{
	Name:       "darwin/arm64",
	OS:         darwin,
	CPULevels:  []CPULevel{armDotProduct},
	DefaultCPU: "dotprod", // the M1
	// A compiler for macOS targets the M1 by default.
	CPUOptions:     noCPUOptions,
	BaselinePlugin: "-apple_m1.so",
	Variants:       map[string]Variant{},
	Backends:       []*backend.Backend{backend.BLAS, backend.Metal, backend.OpenCL, backend.Vulkan},
	WheelTag:       WheelTag{System: "macosx", Processor: "arm64"},
	PythonSystem:   "darwin",
	Libtorch:       "macos-arm64",
}
