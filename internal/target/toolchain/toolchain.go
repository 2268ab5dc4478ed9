// Package toolchain finds or installs the compilers, and builds the environment that they run in.
package toolchain

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/sys/cache"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
)

// Tools holds the absolute paths of a toolchain's programs, and the settings that the programs need.
type Tools struct {
	// Packages and Addons are set unless the toolchain is System.
	Packages
	Addons []Packages

	CC, CXX, NVCC, HIPCXX string
	CMake, Ninja, Ccache  string
	// ROCm is the directory of the ROCm installation that contains HIPCXX. HIPVersion is that installation's HIP
	// version.
	ROCm, HIPVersion string
	// SearchEnv holds the environment variables through which the programs find each other and their libraries.
	SearchEnv []string
	// Options holds the CMake arguments that describe the compilers and their target.
	Options []string
	// Roots, if set, lists the only directories in which a build may find libraries and headers.
	// Prefixes lists the directories to search in addition to CMake's defaults.
	Roots, Prefixes []string
	// Sysroot, if set, is the directory with the C library that a locked GCC links.
	Sysroot string
	// Runtime, if set, is the directory of the compiler's runtime libraries, which a tree can bundle.
	Runtime string

	// CXXLibrary is the path of the static C++ library that kiln builds for some targets. RuntimeLicences is then the
	// directory with the licences of everything that the compilers link in.
	CXXLibrary, RuntimeLicences string

	// binutils is the path prefix of nm, objcopy and the other binary utilities.
	binutils string
	// flags holds the arguments that CC and CXX always need.
	flags []string
	env   []string
}

// Locate returns the toolchain's programs. It installs nothing: for a lock that is not installed yet, the paths are
// where the programs will be.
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
		t.Packages = sets[0]
		t.Addons = sets[1:]
		t.CMake = t.bin("cmake")
		t.Ninja = t.bin("ninja")
		t.Ccache = t.bin("ccache")
	}
	// Collect every problem, so that the user can install everything that is missing at once.
	var problems []error
	if s.Pinned() {
		t.useLocked(s)
	} else {
		problems = append(problems, t.useSystem(s))
	}
	t.Prefixes = t.addonDirs(".")
	if s.MacOSVersion != "" {
		if !s.Pinned() {
			t.flags = append(t.flags, checkAvailability) // the locked toolchain's macos-cc passes it
		}
		t.env = append(t.env, "MACOSX_DEPLOYMENT_TARGET="+s.MacOSVersion)
		t.Options = append(t.Options,
			"-DCMAKE_OSX_ARCHITECTURES="+strings.Join(s.macOSArchs(), ";"),
			"-DCMAKE_OSX_DEPLOYMENT_TARGET="+s.MacOSVersion)
	}
	if s.ROCm {
		problems = append(problems, t.useROCm(ctx, s))
	}
	if s.MPIPath != "" {
		problems = append(problems, checkMPI(s.MPIPath))
	}
	if s.SYCL && s.Name != System {
		problems = append(problems, t.useSYCL(s))
	}
	return t, errors.Join(problems...)
}

func checkMPI(dir string) error {
	if files.Exists(os.DirFS(dir), "bin/mpicxx") {
		return nil
	}
	return fmt.Errorf("there is no MPI in %s, as it has no bin/mpicxx: pass another directory, or omit --mpi", dir)
}

// CCommand returns the C compiler with the flags that it always needs.
func (t Tools) CCommand() []string { return append([]string{t.CC}, t.flags...) }

// CompilerEnv returns the environment variables that make CMake, make and similar tools use these compilers.
func (t Tools) CompilerEnv() []string {
	command := func(compiler string) string { return strings.Join(append([]string{compiler}, t.flags...), " ") }
	env := append([]string{"CC=" + command(t.CC), "CXX=" + command(t.CXX)}, t.env...)
	dirs := t.addonDirs("lib")
	if len(dirs) > 0 && t.linksAddons() {
		env = append(env, "LDFLAGS=-L"+strings.Join(dirs, " -L"))
	}
	return env
}

// LibraryDirs lists the directories of the backends' libraries that the linker does not search by default.
func (t Tools) LibraryDirs() []string {
	if !t.linksAddons() {
		return nil
	}
	return slices.DeleteFunc(joinEach(t.Prefixes, "lib"), func(dir string) bool { return dir == "/usr/lib" })
}

// linksAddons is false for a toolchain with kiln's own sysroot. Its add-ons are for the builder, and provide only
// headers and generators.
func (t Tools) linksAddons() bool { return t.CXXLibrary == "" }

// UnlockedIncludes lists the system header directories that a build uses besides the compilers' default directories.
func (t Tools) UnlockedIncludes() []string {
	locked := t.addonDirs(".")
	unlocked := slices.DeleteFunc(slices.Clone(t.Prefixes), func(prefix string) bool {
		return slices.Contains(locked, prefix)
	})
	return joinEach(unlocked, "include")
}

// Binutil runs one of the binary utilities, such as nm, and returns its output.
func (t Tools) Binutil(ctx context.Context, name string, args ...string) (string, error) {
	return t.output(ctx, append([]string{t.binutils + name}, args...)...)
}

// WriteDSYM collects a Mach-O binary's debug information in a bundle beside the binary. The binary names its object
// files relative to the directory objects.
func (t Tools) WriteDSYM(ctx context.Context, path, objects string) error {
	program := "dsymutil"
	if t.Lock != nil {
		program = t.bin(program)
	}
	// dsymutil's own bundle would also have a file with the binary's absolute path.
	dwarf := filepath.Join(path+binary.DSYMContents, filepath.Base(path))
	if err := os.MkdirAll(filepath.Dir(dwarf), 0o755); err != nil {
		return err
	}
	_, err := t.output(ctx, program, "--flat", "--oso-prepend-path", objects, "-o", dwarf, path)
	return err
}

func (t Tools) output(ctx context.Context, args ...string) (string, error) {
	return proc.Command{Args: args, Env: t.SearchEnv}.Output(ctx)
}

// joinEach appends name to each directory.
func joinEach(dirs []string, name string) []string {
	joined := make([]string, len(dirs))
	for i, dir := range dirs {
		joined[i] = filepath.Join(dir, name)
	}
	return joined
}
