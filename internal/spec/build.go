// Package spec describes a build. Flags, Dagger's arguments, script variables and manifests all decode to a Build
// through one option table. A Resolver then checks the Build and fills in its defaults.
package spec

import (
	"slices"

	"dagger/kiln/internal/target/backend"
	"dagger/kiln/internal/target/platform"
)

// Build is what a user asks for. An empty field means the default. The option table describes each flag's field.
type Build struct {
	// Command is the name of the command and of the Dagger function, such as build-llama.
	Command string `json:"command"`
	// Engines names the engines that are built on ggml.
	Engines []string `json:"engines,omitempty"`
	// Sources has the sources by engine.
	Sources map[string]*Source `json:"sources,omitempty"`

	Settings
	// Revision has no flag. It is TreeRevision or WheelsRevision, or in a recorded build what the manifest has.
	Revision int `json:"revision,omitempty"`

	// CUDA and ROCm are short for a backend, or for a profile.
	CUDA     bool `json:"cuda,omitempty"`
	ROCm     bool `json:"rocm,omitempty"`
	NoOpenMP bool `json:"noOpenMP,omitempty"`
	// PackageVersion overrides Wheels.Version and Wheels.BuildNumber.
	PackageVersion string `json:"packageVersion,omitempty"`

	// Toolchain is Locked or System.
	Toolchain   string `json:"toolchain,omitempty"`
	CUDAVersion string `json:"cudaVersion,omitempty"`
	ROCmPath    string `json:"rocmPath,omitempty"`
	MPIPath     string `json:"mpiPath,omitempty"`

	MacOSSDK   Directory `json:"macosSDK,omitempty"`
	WebUI      Directory `json:"webUI,omitempty"`
	Wheelhouse Directory `json:"wheelhouse,omitempty"`
	Tree       Directory `json:"tree,omitempty"`
	Wheel      File      `json:"wheel,omitempty"`

	// SingleLibrary is the name, after -l, of a shared library that is linked from the static libraries.
	SingleLibrary string `json:"singleLibrary,omitempty"`

	CMakeArgs Words    `json:"cmakeArgs,omitempty"`
	Waive     []string `json:"waive,omitempty"`

	// Commits has items of the form ENGINE=COMMIT. Each replaces the look-up of that engine's ref.
	Commits []string `json:"commits,omitempty"`
	// Shard and Estimate ask for a cache export or an estimate, in place of the build's output.
	Shard    string `json:"shard,omitempty"`
	Estimate bool   `json:"estimate,omitempty"`
}

// The values of --toolchain.
const (
	Locked = "locked"
	System = "system"
)

// UsesSystemToolchain reports whether the user asked for the compilers on PATH.
func (b *Build) UsesSystemToolchain() bool { return b.Toolchain == System }

// Source says where one engine's source is: in the user's directory, or in a repository.
type Source struct {
	Dir  Directory `json:"dir,omitempty"`
	Repo string    `json:"repo,omitempty"`
	Ref  string    `json:"ref,omitempty"`
	// Patches are applied to the build's copy of either.
	Patches Paths `json:"patches,omitempty"`
}

// Source returns the engine's entry in Sources, which it adds if there is none.
func (b *Build) Source(engine string) *Source {
	if b.Sources == nil {
		b.Sources = map[string]*Source{}
	}
	if b.Sources[engine] == nil {
		b.Sources[engine] = &Source{}
	}
	return b.Sources[engine]
}

// Settings is the part of a Build that the engines' recipes read. It is in the cache key of each step that compiles.
type Settings struct {
	Target
	Programs []string `json:"programs,omitempty"`
	Server   bool     `json:"server,omitempty"`
	OpenSSL  bool     `json:"openssl,omitempty"`
	WebP     bool     `json:"webp,omitempty"`
	WebM     bool     `json:"webm,omitempty"`
	// LlamaVersion and SDVersion replace the versions that the sources' tags give.
	LlamaVersion string `json:"llamaVersion,omitempty"`
	SDVersion    string `json:"sdVersion,omitempty"`

	// BuildType is CMAKE_BUILD_TYPE. It is empty for Release.
	BuildType string   `json:"buildType,omitempty"`
	Sanitize  []string `json:"sanitize,omitempty"`
	// Visibility is empty, or DefaultVisibility.
	Visibility string `json:"visibility,omitempty"`
	// DebugInfo is empty, or asks for SplitsDebugInfo.
	DebugInfo string `json:"debugInfo,omitempty"`
	// LibSuffix ends the names of the shared libraries, after a dash.
	LibSuffix      string `json:"libSuffix,omitempty"`
	PrivateHeaders bool   `json:"privateHeaders,omitempty"`

	Wheels Wheels `json:"wheels,omitzero"`

	// The remaining fields have no flag. kiln derives them.

	// MPI says that the builder's MPI is linked.
	MPI bool `json:"mpi,omitempty"`
	// OwnGGML says that the engine is built on the ggml in its own source, and not on another engine's ggml.
	OwnGGML bool `json:"ownGGML,omitempty"`
	// ExportPrivateAPI makes a shared ggml export the functions of its private headers, for an engine that calls them.
	ExportPrivateAPI bool `json:"exportPrivateAPI,omitempty"`
}

// AllPrograms is the value of --programs for every program that upstream builds besides its tests.
const AllPrograms = "all"

// HasAllPrograms reports whether Programs has AllPrograms.
func (s Settings) HasAllPrograms() bool { return slices.Contains(s.Programs, AllPrograms) }

// NamedPrograms returns Programs without AllPrograms.
func (s Settings) NamedPrograms() []string {
	return slices.DeleteFunc(slices.Clone(s.Programs), func(name string) bool { return name == AllPrograms })
}

// TreeRevision counts the promises that were added to a tree of ggml. A manifest records it, so that the audit holds a
// stored tree only to the promises of the kiln that built it. No recipe reads it.
//
//	1  a static ggml hides all its symbols
//	2  dyld loads each binary for macOS
const TreeRevision = 2

// Target describes the machine that the output runs on. Its JSON is hashed into the key that `cache key` prints.
type Target struct {
	PlatformName string `json:"platform"`
	// Libc is Musl, or empty for the platform's usual C library.
	Libc string `json:"libc,omitempty"`
	// MacOSVersion is the oldest macOS that the output runs on.
	MacOSVersion string `json:"macosVersion,omitempty"`
	// AppleSDK says that the build has Apple's frameworks.
	AppleSDK   bool     `json:"appleSDK,omitempty"`
	CPU        string   `json:"cpu,omitempty"`
	Backends   []string `json:"backends,omitempty"`
	BLASVendor string   `json:"blasVendor,omitempty"`
	// GPUArchs is in CMake's spelling. With a system toolchain, the default list is known only once a step has asked
	// the compiler.
	GPUArchs    []string `json:"gpuArchs,omitempty"`
	CUDAOptions []string `json:"cudaOptions,omitempty"`
	CUDARuntime string   `json:"cudaRuntime,omitempty"`
	OpenMP      bool     `json:"openmp"`
	Shared      bool     `json:"shared"`
}

// Platform returns the platform of a resolved target.
func (t Target) Platform() *platform.Platform {
	found := platform.Find(t.PlatformName)
	if found != nil && t.Libc == Musl {
		return found.Musl
	}
	return found
}

// Half returns the target of one half of a universal target.
func (t Target) Half(half *platform.Platform) Target {
	t.PlatformName = half.Name
	t.CPU = half.CPUOfHalf(t.CPU)
	return t
}

// UsesSDK reports whether the target's system has a vendor's SDK, and so states a minimum version.
func (t Target) UsesSDK() bool { return t.Platform().OS.SDK != nil }

// Has reports whether a backend is enabled.
func (t Target) Has(wanted *backend.Backend) bool { return slices.Contains(t.Backends, wanted.Name) }

// EnabledBackends returns the values that Backends names.
func (t Target) EnabledBackends() []*backend.Backend {
	return slices.DeleteFunc(slices.Clone(backend.All), func(b *backend.Backend) bool { return !t.Has(b) })
}

// HasGPU reports whether any enabled backend is for a GPU.
func (t Target) HasGPU() bool {
	return slices.ContainsFunc(t.EnabledBackends(), func(b *backend.Backend) bool { return b.GPU })
}

// Plugins reports whether the backends are loaded at run time, and not linked.
func (t Target) Plugins() bool { return t.CPU == platform.AllCPUs }

// CPULevels returns the levels of --cpu, the lowest first. It has none for plugins, native and a universal target.
func (t Target) CPULevels() []platform.CPULevel { return t.Platform().LevelsIn(t.CPU) }

// HasSeveralCPULevels reports whether the CPU backend chooses among levels when it starts, in any half.
func (t Target) HasSeveralCPULevels() bool {
	inHalf := func(half *platform.Platform) bool { return t.Half(half).HasSeveralCPULevels() }
	return len(t.CPULevels()) > 1 || slices.ContainsFunc(t.Platform().Halves, inHalf)
}

// LowestCPULevel returns the level that the output needs, or the zero level if CPULevels has none.
func (t Target) LowestCPULevel() platform.CPULevel {
	return append(t.CPULevels(), platform.CPULevel{})[0]
}

// RunPath lists where the output's binaries look for libraries.
func (t Target) RunPath() []string {
	dirs := t.Platform().OS.RunPath
	if t.CUDARuntime == backend.RuntimePip {
		return slices.Concat(dirs, backend.PipRunPath())
	}
	return dirs
}

// CUDAArchs returns NVIDIA's architectures among GPUArchs.
func (t Target) CUDAArchs() []string {
	return slices.DeleteFunc(slices.Clone(t.GPUArchs), backend.IsHIPArch)
}

// HIPArchs returns AMD's architectures among GPUArchs.
func (t Target) HIPArchs() []string {
	return slices.DeleteFunc(slices.Clone(t.GPUArchs), func(arch string) bool { return !backend.IsHIPArch(arch) })
}

// WheelsRevision is TreeRevision for wheels.
//
//	1  a wheel has the licence of each library that it bundles
//	2  dyld loads each binary for macOS, and no file has a build path
const WheelsRevision = 2

// Wheels holds the settings of a build of wheels.
type Wheels struct {
	Pythons []string `json:"pythons,omitempty"`
	// Version is empty if only the source knows the version. BuildNumber is then still to be added to that version.
	Version     string `json:"version,omitempty"`
	BuildNumber int    `json:"buildNumber,omitempty"`
	PackageName string `json:"packageName,omitempty"`
	// Commit is the commit to record for a source that is a directory.
	Commit string `json:"commit,omitempty"`

	Profile     string `json:"profile,omitempty"`
	FromSource  bool   `json:"fromSource,omitempty"`
	NVCCThreads int    `json:"nvccThreads,omitempty"`
	// IndexURL and TorchIndexURL hold no credentials once the build is resolved.
	IndexURL      string `json:"indexURL,omitempty"`
	TorchIndexURL string `json:"torchIndexURL,omitempty"`

	// Node says that a binding is an addon for Node.js, and NPMPlatforms names the packages that its parent chooses
	// from.
	Node         bool     `json:"node,omitempty"`
	NPMPlatforms []string `json:"npmPlatforms,omitempty"`

	CFlags   Words `json:"cflags,omitempty"`
	CXXFlags Words `json:"cxxflags,omitempty"`

	// The remaining fields have no flag. kiln derives them.

	// ForCUDA12 says that the Python package's dependencies are replaced with those for CUDA 12.
	ForCUDA12 bool `json:"forCUDA12,omitempty"`
	// HasWheelhouse says that the user gave a directory of wheels.
	HasWheelhouse bool `json:"hasWheelhouse,omitempty"`
	// TorchFromConda says that the kernel is built against conda-forge's torch, if conda-forge has the pinned version.
	// A manifest has TorchFromConda only if conda-forge did have that version.
	TorchFromConda bool `json:"torchFromConda,omitempty"`
}
