// Package request checks what a user asked for, whole and before any work, and lists the stages that build it.
package request

// Options are the flags as the user gave them, to a Dagger function or on the command line.
// An empty value means the default.
type Options struct {
	// Command is the function's or the command's name, such as build-llama.
	Command string
	// Host is the platform that kiln runs on, if that is not linux/amd64.
	Host string
	// Sources is by engine. Apple's SDK is among them, as stage.MacOSSDK, and so are stage.Wheelhouse and stage.GivenWheel.
	Sources map[string]SourceOptions

	Engines      []string
	CUDA         bool
	ROCm         bool
	ROCmPath     string
	MPI          string
	MacOSVersion string
	Backends     []string
	BLASVendor   string
	CUDAVersion  string
	GPUArchs     []string
	CUDARuntime  string
	CUDAOptions  []string
	NoOpenMP     bool
	CPU          string
	Platform     string
	Shared       bool
	Server       bool
	OpenSSL      bool
	WebP         bool
	WebM         bool
	Programs     []string
	CMakeArgs    string
	Waive        []string
	Jobs         int
	Toolchain    string

	Pythons        []string
	Version        string
	BuildNumber    int
	PackageVersion string
	PackageName    string
	Commit         string
	Profile        string
	FromSource     bool
	NVCCThreads    int
	IndexURL       string
	TorchIndexURL  string
	CFlags         string
	CXXFlags       string
}

func (o Options) system() bool { return o.Toolchain == System }

// SourceOptions say where one engine's source is.
type SourceOptions struct {
	// Dir is nil unless the user gave one. Otherwise it reports whether that directory holds a file.
	Dir       func(name string) bool
	Repo, Ref string
}

// The values of --toolchain.
const (
	Locked = "locked"
	System = "system"
)
