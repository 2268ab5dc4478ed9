package platform

import "dagger/kiln/internal/target/backend"

// LinuxArm64 is Linux with glibc on 64-bit Arm.
var LinuxArm64 = &Platform{
	Name:           "linux/arm64",
	OS:             linux,
	Musl:           MuslArm64,
	CPULevels:      armLevels,
	DefaultCPU:     "dotprod", // Cortex-A55 and Neoverse N1
	CPUOptions:     marchOptions,
	BaselinePlugin: "-armv8.0_1.so",
	Variants:       armVariants,
	Backends:       []*backend.Backend{backend.BLAS, backend.CUDA, backend.OpenCL, backend.RPC, backend.Vulkan},
	CUDALibraries:  "lib64",
	RustTarget:     "aarch64-unknown-linux-gnu",
	CondaPython:    "linux-aarch64",
	NodeCPUs:       []string{"arm64"},
	WheelTag:       WheelTag{System: TagManylinux, Processor: "aarch64"},
	PythonSystem:   "aarch64-linux-gnu",
	Libtorch:       "linux-aarch64",
}
