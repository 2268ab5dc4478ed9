package target

import (
	"slices"

	"dagger/kiln/images"
)

// The backends that need more than their switch.
const (
	BLAS   = "blas"
	CUDA   = "cuda"
	Metal  = "metal"
	OpenCL = "opencl"
	ROCm   = "rocm"
	SYCL   = "sycl"
)

// Backend is one of ggml's backends, besides the CPU.
type Backend struct {
	Name string
	// Switch is ggml's option for it, and SDSwitch is stable-diffusion.cpp's, if that has one.
	Switch, SDSwitch string
	// Platforms lists where it exists, and Locked those of them for which kiln brings or finds its tools.
	Platforms, Locked []string
	// Addon names the lock that it needs beside the compilers.
	Addon string
}

var (
	amd64 = []string{LinuxAMD64}
	linux = []string{LinuxAMD64, LinuxArm64}
	macOS = []string{MacOS}
)

// Backends lists the values of --backends.
var Backends = []Backend{
	{Name: BLAS, Switch: "GGML_BLAS", Platforms: Platforms, Locked: Platforms},
	{Name: CUDA, Switch: "GGML_CUDA", SDSwitch: "SD_CUDA", Platforms: linux, Locked: amd64},
	{Name: Metal, Switch: "GGML_METAL", SDSwitch: "SD_METAL", Platforms: macOS, Locked: macOS},
	{Name: OpenCL, Switch: "GGML_OPENCL", SDSwitch: "SD_OPENCL", Platforms: Platforms, Locked: amd64, Addon: images.OpenCL.Name},
	{Name: ROCm, Switch: "GGML_HIP", SDSwitch: "SD_HIPBLAS", Platforms: amd64, Locked: amd64},
	{Name: SYCL, Switch: "GGML_SYCL", SDSwitch: "SD_SYCL", Platforms: amd64, Locked: amd64, Addon: images.SYCL.Name},
	{Name: "vulkan", Switch: "GGML_VULKAN", SDSwitch: "SD_VULKAN", Platforms: Platforms, Locked: amd64, Addon: images.Vulkan.Name},
}

// Vendors of BLAS, by their names in CMake's FindBLAS.
const (
	OpenBLAS   = "OpenBLAS"
	Accelerate = "Apple"
)

// LockedBLAS maps each platform's vendors to their locks. Apple's is in the SDK.
var LockedBLAS = map[string]map[string]string{
	LinuxAMD64: {OpenBLAS: images.OpenBLAS.Name, "Intel10_64_dyn": images.MKL.Name},
	LinuxArm64: {OpenBLAS: images.Arm64OpenBLAS.Name},
	MacOS:      {Accelerate: ""},
}

// Has reports whether a backend was asked for.
func (t Target) Has(backend string) bool { return slices.Contains(t.Backends, backend) }

// Addons names the locks that the target needs beside the compilers.
func (t Target) Addons() []string {
	addons := []string{LockedBLAS[t.Platform][t.BLASVendor]}
	for _, backend := range Backends {
		if t.Has(backend.Name) {
			addons = append(addons, backend.Addon)
		}
	}
	if t.Platform == LinuxArm64 {
		addons = append(addons, images.Arm64OpenSSL.Name)
	}
	if t.Platform == MacOS && !t.AppleSDK {
		addons = append(addons, images.MacOSLibCXX.Name, images.MacOSHeaders.Name)
	}
	if t.Platform != LinuxAMD64 {
		addons = append(addons, images.BuilderGCC.Name)
	}
	return slices.DeleteFunc(addons, func(name string) bool { return name == "" })
}
