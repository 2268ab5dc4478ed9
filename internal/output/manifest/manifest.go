// Package manifest records how an output was built and what it holds. A manifest has no time, user or build directory
// in it, so the same build always gives the same manifest.
//
// The types here are the file format, which users keep. Only images.Lock is shared with the rest of kiln, because a
// lock is a format with its own version.
package manifest

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"regexp"

	"dagger/kiln/images"
	"dagger/kiln/internal/sys/files"
)

// Path is the manifest's place in an output.
const Path = "share/kiln/manifest.json"

// Format is the version of the manifest's layout. It changes only when a field's meaning changes.
const Format = 1

// Manifest is the content of Path.
type Manifest struct {
	Format int `json:"format"`
	// Kiln is the version of kiln that built the output.
	Kiln      string    `json:"kiln,omitempty"`
	Request   Request   `json:"request"`
	Sources   []Source  `json:"sources"`
	Toolchain Toolchain `json:"toolchain"`
	// Inputs has a hash of each of the user's directories that is no source, such as macos-sdk, by its flag.
	Inputs map[string]string `json:"inputs,omitempty"`
	// Minimum is set for a tree that a locked toolchain built, and for every tree for macOS.
	Minimum *Minimum `json:"floor,omitempty"`
	// NVIDIADriver is set for an output with CUDA kernels that kiln compiled.
	NVIDIADriver *NVIDIADriver `json:"nvidiaDriver,omitempty"`
	GGMLMaxName  int           `json:"ggmlMaxName,omitempty"`
	// Tree is set for a binding. It is the manifest of the tree that the binding was built against.
	Tree  *Manifest `json:"tree,omitempty"`
	Files []File    `json:"files"`
}

// Request is what the user asked for, with every default filled in.
type Request struct {
	Command string `json:"command"`
	// Revision tells the audit what a tree of ggml promises. spec.TreeRevision lists the revisions.
	Revision int `json:"revision,omitempty"`
	// Engines names the engines that are built on ggml.
	Engines      []string `json:"engines,omitempty"`
	Platform     string   `json:"platform"`
	MacOSVersion string   `json:"macosVersion,omitempty"`
	AppleSDK     bool     `json:"appleSDK,omitempty"`
	CPU          string   `json:"cpu,omitempty"`
	Backends     []string `json:"backends,omitempty"`
	BLASVendor   string   `json:"blasVendor,omitempty"`
	GPUArchs     []string `json:"gpuArchs,omitempty"`
	CUDAOptions  []string `json:"cudaOptions,omitempty"`
	CUDARuntime  string   `json:"cudaRuntime,omitempty"`
	OpenMP       bool     `json:"openmp"`
	Shared       bool     `json:"shared"`
	Server       bool     `json:"server,omitempty"`
	OpenSSL      bool     `json:"openssl,omitempty"`
	WebP         bool     `json:"webp,omitempty"`
	WebM         bool     `json:"webm,omitempty"`
	MPI          bool     `json:"mpi,omitempty"`
	Programs     []string `json:"programs,omitempty"`
	// Wheels is set for the commands that build wheels, or build from a wheel.
	Wheels    *Wheels  `json:"wheels,omitempty"`
	CMakeArgs []string `json:"cmakeArgs,omitempty"`
	// Waived names the checks of the audit that may fail.
	Waived []string `json:"waived,omitempty"`
	// Options holds, by flag name, the value of each given option that has no field above.
	Options map[string]json.RawMessage `json:"options,omitempty"`
}

// Wheels is the part of a request that concerns wheels. spec.Wheels describes the fields.
type Wheels struct {
	Revision       int      `json:"revision,omitempty"`
	Pythons        []string `json:"pythons"`
	Version        string   `json:"version,omitempty"`
	BuildNumber    int      `json:"buildNumber,omitempty"`
	PackageName    string   `json:"packageName,omitempty"`
	Commit         string   `json:"commit,omitempty"`
	Profile        string   `json:"profile,omitempty"`
	FromSource     bool     `json:"fromSource,omitempty"`
	NVCCThreads    int      `json:"nvccThreads,omitempty"`
	ForCUDA12      bool     `json:"forCUDA12,omitempty"`
	IndexURL       string   `json:"indexURL,omitempty"`
	TorchIndexURL  string   `json:"torchIndexURL,omitempty"`
	Wheelhouse     bool     `json:"wheelhouse,omitempty"`
	TorchFromConda bool     `json:"torchFromConda,omitempty"`
	CFlags         []string `json:"cflags,omitempty"`
	CXXFlags       []string `json:"cxxflags,omitempty"`
}

// Source says exactly which source a build used.
type Source struct {
	// Name is the project's upstream name, a submodule's path, or the file name of the user's wheel.
	Name string `json:"name"`
	// Repo, Ref and Commit are set for a repository.
	Repo   string `json:"repo,omitempty"`
	Ref    string `json:"ref,omitempty"`
	Commit string `json:"commit,omitempty"`
	// Tags lists those of the commit's tags that name a version.
	Tags       []string `json:"tags,omitempty"`
	Submodules []Source `json:"submodules,omitempty"`
	// SHA256 is set for the user's directory or wheel.
	SHA256 string `json:"sha256,omitempty"`
	// WebUI is the hash of the directory of --web-ui, which was added to the source.
	WebUI string `json:"webUI,omitempty"`
	// Patches were applied in this order. Commit and SHA256 describe the source without them.
	Patches []Patch `json:"patches,omitempty"`
}

// Source returns the source of that name, if the build had one.
func (m Manifest) Source(name string) (Source, bool) {
	for _, source := range m.Sources {
		if source.Name == name {
			return source, true
		}
	}
	return Source{}, false
}

// Patch is one of the user's patches.
type Patch struct {
	Name   string `json:"name"`
	SHA256 string `json:"sha256"`
}

// Minimum is the oldest system that a tree links and runs on.
type Minimum struct {
	Glibc   string `json:"glibc,omitempty"`
	GLIBCXX string `json:"glibcxx,omitempty"`
	MacOS   string `json:"macos,omitempty"`
	Musl    string `json:"musl,omitempty"`
	Windows string `json:"windows,omitempty"`
}

// System returns the version of the C library or of the operating system.
func (m Minimum) System() string { return cmp.Or(m.Glibc, m.MacOS, m.Musl, m.Windows) }

// NVIDIADriver has the oldest drivers that run an output's CUDA kernels. Each is a branch, such as 550.
type NVIDIADriver struct {
	// Minimum is the oldest driver in GPUs.
	Minimum string `json:"minimum"`
	// GPUs has the driver for each architecture that the output has code for, such as 86.
	GPUs map[string]string `json:"gpus"`
	// PTX is the driver for a GPU that has to compile the output's PTX.
	PTX string `json:"ptx,omitempty"`
}

// Toolchain holds a locked toolchain's whole locks, or the versions of a system toolchain's tools.
type Toolchain struct {
	Name   string            `json:"name"`
	Lock   *images.Lock      `json:"lock,omitempty"`
	Addons []images.Lock     `json:"addons,omitempty"`
	Tools  map[string]string `json:"tools,omitempty"`
	// Pip lists the torch that a kernel was built against and its dependencies, if pip installed them.
	Pip []PipPackage `json:"pip,omitempty"`
}

// Locks lists the compilers' lock, if there is one, and then the add-ons.
func (t Toolchain) Locks() []images.Lock {
	if t.Lock == nil {
		return t.Addons
	}
	return append([]images.Lock{*t.Lock}, t.Addons...)
}

// HasSystemCompilers reports whether the compilers were the builder's own, and not a lock's.
func (t Toolchain) HasSystemCompilers() bool { return len(t.Tools) > 0 }

var nvccRelease = regexp.MustCompile(`release (\d+\.\d+)`)

// CUDARelease returns the major and minor version of the CUDA toolkit, or "" if there is none.
func (t Toolchain) CUDARelease() string {
	if match := nvccRelease.FindStringSubmatch(t.Tools["nvcc"]); match != nil {
		return match[1]
	}
	if t.Lock == nil {
		return ""
	}
	return t.Lock.Package("cuda-version").Version
}

// PipPackage is a package that pip installed. SHA256 is the hash of the file that pip downloaded.
type PipPackage struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	SHA256  string `json:"sha256,omitempty"`
}

// File is a file or a symbolic link of the output.
type File struct {
	Path       string `json:"path"`
	SHA256     string `json:"sha256,omitempty"`
	Size       int64  `json:"size,omitempty"`
	Executable bool   `json:"executable,omitempty"`
	Link       string `json:"link,omitempty"`
}

// Write lists the output's files in the manifest, and writes the manifest into the output.
func (m Manifest) Write(dir string) error { return m.WriteContext(context.Background(), dir) }

// WriteContext is like Write, but stops when ctx is cancelled.
func (m Manifest) WriteContext(ctx context.Context, dir string) (err error) {
	m.Format = Format
	m.Files, err = ScanContext(ctx, dir)
	if err != nil {
		return err
	}
	return files.WriteJSON(filepath.Join(dir, Path), m)
}

// AddNVIDIADriver adds the driver to the manifest in an output, and does not hash the output's files again.
func AddNVIDIADriver(dir string, driver *NVIDIADriver) error {
	m, err := Read(dir)
	if err != nil {
		return err
	}
	m.NVIDIADriver = driver
	return files.WriteJSON(filepath.Join(dir, Path), m)
}
