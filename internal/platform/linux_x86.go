package platform

import (
	"dagger/kiln/internal/backend"
)

// LinuxAMD64 is Linux with glibc on x86-64.
var LinuxAMD64 = &Platform{
	Name:           "linux/amd64",
	OS:             linux,
	CPULevels:      x86Levels,
	DefaultCPU:     "avx2", // Haswell and Zen
	CPUOptions:     func(CPULevel) []string { return nil },
	BaselinePlugin: "-x64.so",
	Variants: map[string]Variant{
		"v1": {Level: "baseline", Runs: []string{"baseline"}},
		"v2": {Runs: []string{"baseline"}},
		"v3": {Level: "avx2", Runs: []string{"baseline", "avx", "avx2"}},
		"v4": {Level: "avx512", Runs: []string{"baseline", "avx", "avx2", "avx512"}},
	},
	Backends: []*backend.Backend{
		backend.BLAS, backend.CUDA, backend.OpenCL, backend.ROCm, backend.RPC, backend.SYCL, backend.Vulkan,
	},
	CUDALibraries: "targets/x86_64-linux/lib",
	WheelTag:      WheelTag{System: "manylinux", Processor: "x86_64"},
	PythonSystem:  "x86_64-linux-gnu",
	Libtorch:      "linux-x86_64",
}
