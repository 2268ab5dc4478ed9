// Package target describes the machine that a build is for, and turns that into ggml's options.
package target

// Target holds every choice that changes ggml's binaries.
type Target struct {
	Platform string `json:"platform"`
	// MacOSVersion is the oldest that the output runs on. AppleSDK says that Apple's frameworks are at hand.
	MacOSVersion string   `json:"macosVersion,omitempty"`
	AppleSDK     bool     `json:"appleSDK,omitempty"`
	CPU          string   `json:"cpu,omitempty"`
	Backends     []string `json:"backends,omitempty"`
	BLASVendor   string   `json:"blasVendor,omitempty"`
	// GPUArchs is in CMake's spelling. It is empty until the machine's own toolkit has been asked for its default.
	GPUArchs    []string `json:"gpuArchs,omitempty"`
	CUDAOptions []string `json:"cudaOptions,omitempty"`
	CUDARuntime string   `json:"cudaRuntime,omitempty"`
	OpenMP      bool     `json:"openmp"`
	Shared      bool     `json:"shared"`
}

// The values of --platform.
const (
	LinuxAMD64 = "linux/amd64"
	LinuxArm64 = "linux/arm64"
	MacOS      = "darwin/arm64"
)

// Platforms lists them.
var Platforms = []string{LinuxAMD64, LinuxArm64, MacOS}

// Versions of macOS.
const (
	// FirstMacOS is the first for Apple's own processors.
	FirstMacOS = "11.0"
	// DefaultMacOS is the first with the interface of Accelerate that ggml's BLAS backend calls.
	DefaultMacOS = "13.3"
)

// Switch is the argument that turns a CMake option on or off.
func Switch(option string, on bool) string {
	if on {
		return "-D" + option + "=ON"
	}
	return "-D" + option + "=OFF"
}
