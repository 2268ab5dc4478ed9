// Package backend describes ggml's backends besides the CPU. Each backend is one value in one file.
package backend

import (
	"regexp"
	"slices"
)

// Backend is one value of --backends.
type Backend struct {
	// Name is the value of --backends. Aliases are other accepted spellings.
	Name    string
	Aliases []string
	// Title is the name in messages.
	Title string
	// Option is the CMake option of ggml that enables the backend.
	Option string
	// AcceptsOption says that --cmake-args may also set Option, as it could before the backend had a name.
	AcceptsOption bool
	// CMakeOptions are further arguments for ggml when the backend is enabled.
	CMakeOptions []string
	// SystemLibraries, if set, matches the libraries that the machine which runs the output must provide.
	SystemLibraries *regexp.Regexp

	// GPU says that the backend starts a GPU driver, and that its sources take much memory to compile.
	GPU bool
	// Language is the CMake language of ggml's .cu files, for a backend that compiles them.
	Language string
	// Kernels matches the name of the library that holds code for --gpu-archs.
	Kernels *regexp.Regexp
	// NeedsSDK says that the backend's headers are only in Apple's SDK.
	NeedsSDK bool
	// NeedsShared says that the backend cannot be built as a static library.
	NeedsShared bool
	// LoadsFiles says that the backend loads drivers or kernels that no binary names, so ldd cannot list its needs.
	LoadsFiles bool
}

// All lists the backends by name.
var All = []*Backend{BLAS, CUDA, Metal, OpenCL, ROCm, RPC, SYCL, Vulkan}

// Find returns the backend with that name or alias, or nil.
func Find(name string) *Backend {
	for _, backend := range All {
		if backend.Name == name || slices.Contains(backend.Aliases, name) {
			return backend
		}
	}
	return nil
}

// Names lists the names of all backends.
func Names() []string {
	var names []string
	for _, backend := range All {
		names = append(names, backend.Name)
	}
	return names
}
