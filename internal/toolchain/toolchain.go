// Package toolchain finds or installs the compilers, and gives the environment that they run in.
package toolchain

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/images"
	"dagger/kiln/internal/cache"
	"dagger/kiln/internal/files"
	"dagger/kiln/internal/proc"
)

// Names that are no lock's: the machine's own tools, and none for a build that compiles nothing.
const (
	System = "system"
	None   = "none"
)

// Spec chooses a toolchain.
type Spec struct {
	// Name is a toolchain of the images package, System or None.
	Name string `json:"name"`
	// Addons names the locks that are installed beside a locked toolchain.
	Addons []string `json:"addons,omitempty"`
	// MacOSVersion is set if the output is for macOS.
	MacOSVersion string `json:"macosVersion,omitempty"`
	// CUDA, ROCm and SYCL say which GPU compilers are needed.
	CUDA bool `json:"cuda,omitempty"`
	ROCm bool `json:"rocm,omitempty"`
	SYCL bool `json:"sycl,omitempty"`
	// ROCmPath and MKLPath are set if the machine has those in other than the usual places.
	ROCmPath string `json:"rocmPath,omitempty"`
	MKLPath  string `json:"mklPath,omitempty"`
	// MPIPath is set if the machine's MPI is to be linked.
	MPIPath string `json:"mpiPath,omitempty"`
	// Compilers maps a CMake language to the compiler that System uses for it in place of the one on PATH.
	Compilers map[string]string `json:"compilers,omitempty"`
	// Recorded are a manifest's locks, which take the place of kiln's own of the same names.
	Recorded []images.Lock `json:"recorded,omitempty"`
}

// Pinned reports whether the compilers come from a lock, and not from the machine.
func (s Spec) Pinned() bool { return s.Name != System && s.Name != images.BuildTools.Name }

// Hermetic reports whether the locks hold all that a build takes from its toolchain.
func (s Spec) Hermetic() bool {
	usesSDK := s.Name == images.Clang.Name && !slices.Contains(s.Addons, images.MacOSHeaders.Name)
	return s.Pinned() && !s.SYCL && !usesSDK
}

// Locks lists, as Ref does, what is installed for the toolchain, the compilers first.
func (s Spec) Locks() []string {
	if s.Name == System || s.Name == None {
		return nil
	}
	return s.refs(append([]string{s.Name}, s.Addons...))
}

// Tools is a toolchain's programs, by absolute path, and the settings that they need.
type Tools struct {
	// Packages and Addons are set unless the toolchain is System.
	Packages
	Addons []Packages

	CC, CXX, NVCC, HIPCXX string
	CMake, Ninja, Ccache  string
	// ROCm is the directory of the ROCm that HIPCXX belongs to, and HIPVersion that of its HIP.
	ROCm, HIPVersion string
	// SearchEnv holds the variables through which the programs find each other and their libraries.
	SearchEnv []string
	// Options tell CMake what the compilers are for.
	Options []string
	// Roots, if set, lists the only directories in which a build may find libraries and headers.
	// Prefixes lists those that CMake would not search unasked.
	Roots, Prefixes []string
	// Sysroot, if set, is the directory with the C library that a locked GCC links.
	Sysroot string
	// Runtime, if set, is the directory of the libraries that programs load, for a tree to bring along.
	Runtime string

	// binutils starts the names of nm and its like, and flags follow CC and CXX.
	binutils string
	flags    []string
	env      []string
}

// Locate says where the programs are, or will be once they are installed. It changes nothing.
func (s Spec) Locate(ctx context.Context, dir cache.Dir) (Tools, error) {
	if s.Name == None {
		return Tools{SearchEnv: []string{"PATH=/usr/bin:/bin"}}, nil
	}
	var t Tools
	sets, err := Find(dir, s.Locks()...)
	if err != nil {
		return t, err
	}
	if len(sets) > 0 {
		t.Packages, t.Addons = sets[0], sets[1:]
		t.CMake, t.Ninja, t.Ccache = t.bin("cmake"), t.bin("ninja"), t.bin("ccache")
	}
	if s.Pinned() {
		t.useLocked(s, dir)
	} else {
		err = t.useMachines(s)
	}
	t.Prefixes = t.addonDirs(".")
	if s.MacOSVersion != "" {
		t.env = append(t.env, "MACOSX_DEPLOYMENT_TARGET="+s.MacOSVersion)
		t.Options = append(t.Options, "-DCMAKE_OSX_ARCHITECTURES=arm64", "-DCMAKE_OSX_DEPLOYMENT_TARGET="+s.MacOSVersion)
	}
	if s.ROCm {
		err = errors.Join(err, t.useROCm(ctx, s))
	}
	if s.MPIPath != "" && !files.Exists(os.DirFS(s.MPIPath), "bin/mpicxx") {
		err = errors.Join(err, fmt.Errorf("there is no MPI in %s, as it has no bin/mpicxx: name another directory, or drop --mpi", s.MPIPath))
	}
	if s.SYCL && s.Name != System {
		err = errors.Join(err, t.useSYCL(s))
	}
	return t, err
}

// CCommand is the C compiler with the flags that it always needs.
func (t Tools) CCommand() []string { return append([]string{t.CC}, t.flags...) }

// CompilerEnv is the environment in which CMake, make and the like pick these compilers.
func (t Tools) CompilerEnv() []string {
	command := func(compiler string) string { return strings.Join(append([]string{compiler}, t.flags...), " ") }
	env := append([]string{"CC=" + command(t.CC), "CXX=" + command(t.CXX)}, t.env...)
	if dirs := t.addonDirs("lib"); len(dirs) > 0 {
		env = append(env, "LDFLAGS=-L"+strings.Join(dirs, " -L"))
	}
	return env
}

// LibraryDirs lists where the backends' libraries are, if the linker would not look there unasked.
func (t Tools) LibraryDirs() []string {
	return slices.DeleteFunc(within(t.Prefixes, "lib"), func(dir string) bool { return dir == "/usr/lib" })
}

// UnlockedIncludes lists the directories of headers that come from the machine, though not through its compilers.
func (t Tools) UnlockedIncludes() []string {
	locked := t.addonDirs(".")
	return within(slices.DeleteFunc(slices.Clone(t.Prefixes), func(prefix string) bool {
		return slices.Contains(locked, prefix)
	}), "include")
}

// Binutil runs one of the binary utilities, such as nm, and returns its output.
func (t Tools) Binutil(ctx context.Context, name string, args ...string) (string, error) {
	return t.output(ctx, append([]string{t.binutils + name}, args...)...)
}

func (t Tools) output(ctx context.Context, args ...string) (string, error) {
	return proc.Command{Args: args, Env: t.SearchEnv}.Output(ctx)
}

func within(dirs []string, name string) []string {
	joined := make([]string, len(dirs))
	for i, dir := range dirs {
		joined[i] = filepath.Join(dir, name)
	}
	return joined
}
