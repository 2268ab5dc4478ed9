// Package platform describes the systems that kiln builds for. Each platform is one value in one file. Other packages
// read a platform's fields, and never test its name.
package platform

import (
	"runtime"

	"dagger/kiln/internal/target/backend"
)

// Platform is one value of --platform.
type Platform struct {
	// Name is the platform in Docker's spelling, such as linux/amd64.
	Name string
	OS   *OS
	// Musl is the same platform with musl as its C library, if there is such a platform. It has the same Name.
	Musl *Platform
	// Halves is set for a universal platform, which joins a build for each of these platforms. It has no CPU levels of
	// its own.
	Halves []*Platform
	// AppleArchs lists the processors as Apple's tools name them.
	AppleArchs []string

	// CPULevels lists the values of --cpu besides AllCPUs and Native, from the oldest CPU to the newest.
	CPULevels []CPULevel
	// DefaultCPU names the default level.
	DefaultCPU string
	// CPUOptions returns the CMake arguments that a level needs besides its switches. It gets the zero level for
	// AllCPUs and Native.
	CPUOptions func(CPULevel) []string
	// BaselinePlugin matches the end of the name of the plugin of `--cpu all` that every CPU must be able to load.
	BaselinePlugin string
	// Variants maps Docker's variants, such as v3, to the levels that run on them.
	Variants map[string]Variant

	// Backends lists the backends that exist for the platform.
	Backends []*backend.Backend
	// Refused says, for backends that upstream has for the platform, why kiln cannot build them.
	Refused map[*backend.Backend]string
	// CUDALibraries is the directory of the platform's libraries in NVIDIA's toolkit.
	CUDALibraries string
	// WheelTag has the system and the processor in a wheel's platform tag.
	WheelTag WheelTag
	// RustTarget is the platform's name in Cargo. A universal platform has none.
	RustTarget string
	// CondaPython is conda's platform with the Python headers that suit this one. musl has none.
	CondaPython string
	// NodeCPUs lists the processors as Node.js and npm name them.
	NodeCPUs []string

	// The remaining fields are set if kiln builds or repacks wheels of extension modules for the platform.

	// PythonSystem is the system in the name of a Python extension module.
	PythonSystem string
	// Libtorch is the platform in the name of libtorch's zip.
	Libtorch string
}

// Variant is a variant of a platform in Docker's spelling, such as the v3 of linux/amd64/v3.
type Variant struct {
	// Level names the CPU level that matches the variant. It is empty if kiln has no such level.
	Level string
	// Runs names every level that runs on the variant.
	Runs []string
}

// WheelTag is a wheel's platform tag without its version: manylinux and x86_64 for manylinux_2_28_x86_64.
type WheelTag struct{ System, Processor string }

// The values of WheelTag.System.
const (
	TagManylinux = "manylinux"
	TagMusllinux = "musllinux"
	TagMacOS     = "macosx"
	TagWindows   = "win"
)

// All lists the values of --platform.
var All = []*Platform{LinuxAMD64, LinuxArm64, DarwinArm64, DarwinAMD64, DarwinUniversal, WindowsAMD64}

// Default is the platform of Dagger's containers, and so the default of --platform under Dagger.
var Default = LinuxAMD64

// Find returns the platform of that name, or nil.
func Find(name string) *Platform {
	for _, platform := range All {
		if platform.Name == name {
			return platform
		}
	}
	return nil
}

// Names lists the names of all platforms.
func Names() []string {
	var names []string
	for _, platform := range All {
		names = append(names, platform.Name)
	}
	return names
}

// Host names the platform that this process runs on. kiln need not know that platform.
func Host() string { return runtime.GOOS + "/" + runtime.GOARCH }
