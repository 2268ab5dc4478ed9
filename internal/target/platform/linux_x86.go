package platform

import (
	"dagger/kiln/internal/target/backend"
)

// LinuxAMD64 is Linux with glibc on x86-64.
var LinuxAMD64 = &Platform{
	Name:           "linux/amd64",
	OS:             linux,
	Musl:           MuslAMD64,
	CPULevels:      x86Levels,
	DefaultCPU:     "avx2", // Haswell and Zen
	CPUOptions:     switchesOnly,
	BaselinePlugin: "-x64.so",
	Variants:       x86Variants,
	Backends: []*backend.Backend{
		backend.BLAS, backend.CUDA, backend.OpenCL, backend.ROCm, backend.RPC, backend.SYCL, backend.Vulkan,
	},
	CUDALibraries: "targets/x86_64-linux/lib",
	RustTarget:    "x86_64-unknown-linux-gnu",
	CondaPython:   "linux-64",
	NodeCPUs:      []string{"x64"},
	WheelTag:      WheelTag{System: TagManylinux, Processor: "x86_64"},
	PythonSystem:  "x86_64-linux-gnu",
	Libtorch:      "linux-x86_64",
}
