package toolchain

import (
	"encoding/json"
	"slices"

	"dagger/kiln/images"
	"dagger/kiln/internal/sys/cache"
)

// The toolchain names that have no lock. System uses the tools installed on the machine. None is for a build that
// compiles nothing.
const (
	System = "system"
	None   = "none"
)

// Spec chooses a toolchain.
type Spec struct {
	// Name is the name of a toolchain in package images, or System or None.
	Name string `json:"name"`
	// Addons names the locks that are installed in addition to a locked toolchain.
	Addons []string `json:"addons,omitempty"`
	// MacOSVersion is set if the output is for macOS.
	MacOSVersion string `json:"macosVersion,omitempty"`
	// MacOSArchs is a result of the function MacOSArchs.
	MacOSArchs []string `json:"macosArchs,omitempty"`
	// CUDA, ROCm and SYCL say which GPU compilers are needed.
	CUDA bool `json:"cuda,omitempty"`
	ROCm bool `json:"rocm,omitempty"`
	SYCL bool `json:"sycl,omitempty"`
	// ROCmPath and MKLPath are set if ROCm or oneMKL is not installed in its default location.
	ROCmPath string `json:"rocmPath,omitempty"`
	MKLPath  string `json:"mklPath,omitempty"`
	// MPIPath is the directory of the system MPI, if the build links MPI.
	MPIPath string `json:"mpiPath,omitempty"`
	// Compilers maps a CMake language to a compiler. The system toolchain uses that compiler instead of the default on
	// PATH.
	Compilers map[string]string `json:"compilers,omitempty"`
	// Recorded holds the locks from a manifest. They replace the built-in locks with the same names.
	Recorded []images.Lock `json:"recorded,omitempty"`
}

// Pinned reports whether the compilers come from a lock rather than from the system.
func (s Spec) Pinned() bool {
	return s.Name != System && describe(s.Name).Role != images.OnlyBuildTools
}

// Hermetic reports whether the locks contain everything that a build uses from its toolchain.
func (s Spec) Hermetic() bool {
	replacesSDK := func(addon string) bool { return describe(addon).Role == images.MacOSCLibrary }
	usesSDK := describe(s.Name).AppleArchs != nil && !slices.ContainsFunc(s.Addons, replacesSDK)
	return s.Pinned() && !s.SYCL && !usesSDK
}

// Locks returns a Ref for each lock that the toolchain installs, starting with the compilers.
func (s Spec) Locks() []string {
	if s.Name == System || s.Name == None {
		return nil
	}
	return s.refs(append([]string{s.Name}, s.Addons...))
}

// recorded returns the recorded lock with the given name, or nil.
func (s Spec) recorded(name string) *images.Lock {
	for i := range s.Recorded {
		if s.Recorded[i].Name == name {
			return &s.Recorded[i]
		}
	}
	return nil
}

// Ref returns a reference to a lock that Find accepts: the name of a built-in lock, or the JSON of the recorded lock
// that replaces the built-in lock.
func (s Spec) Ref(name string) string {
	lock := s.recorded(name)
	if lock == nil {
		return name
	}
	text, _ := json.Marshal(lock) // strings and numbers always encode
	return string(text)
}

func (s Spec) refs(names []string) (refs []string) {
	for _, name := range names {
		refs = append(refs, s.Ref(name))
	}
	return refs
}

// Find is like the package-level Find, but prefers the recorded locks to the built-in locks.
func (s Spec) Find(dir cache.Dir, names ...string) ([]Packages, error) {
	return Find(dir, s.refs(names)...)
}
