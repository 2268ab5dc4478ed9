package stage

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/kballard/go-shellquote"

	"dagger/kiln/internal/cmake"
	"dagger/kiln/internal/target"
	"dagger/kiln/internal/toolchain"
)

// manylinux reports whether binaries are linked for the C++ runtime of manylinux_2_28, and not for the compiler's own.
func (w *Wheels) manylinux() bool {
	hasLockedGCC := w.Toolchain.Pinned() && w.Toolchain.Name != toolchain.None && w.Settings.Platform != target.MacOS
	return hasLockedGCC && w.Settings.Wheels.Revision > 0
}

func (b *wheelBuild) manylinuxDir() string { return b.in("manylinux") }

// libraryDirs lists where CMake can find libraries that the loader would not: in the toolchain's add-ons,
// and in the prefixes that a system toolchain's environment names.
func (b *wheelBuild) libraryDirs() []string {
	dirs := b.tools.LibraryDirs()
	for _, prefix := range filepath.SplitList(lookup(b.tools.SearchEnv, "CMAKE_PREFIX_PATH")) {
		for _, name := range []string{"lib", "lib64"} {
			dir := filepath.Join(prefix, name)
			if _, err := os.Stat(dir); err == nil && filepath.IsAbs(dir) && filepath.Clean(prefix) != "/usr" {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

// linkerFlags come before all others on each link line for Linux, quoted for a shell.
func (b *wheelBuild) linkerFlags() string {
	if b.Settings.Platform == target.MacOS {
		return ""
	}
	var flags []string
	if b.manylinux() {
		flags = append(flags, "-L"+b.manylinuxDir())
	}
	// To link a program, ld must find its libraries' own dependencies. It does not look in -L directories for those,
	// and wheels.cmake has taken the builder's directories off the search paths.
	for _, dir := range b.libraryDirs() {
		flags = append(flags, "-Wl,-rpath-link,"+dir)
	}
	return shellquote.Join(flags...)
}

var linkerFlagsVariable = regexp.MustCompile(`^CMAKE_(EXE|SHARED|MODULE)_LINKER_FLAGS$`)

// userOptions are --cmake-args. Linker flags among them make CMake ignore LDFLAGS, so they get linkerFlags as well.
func (b *wheelBuild) userOptions() []string {
	options := slices.Clone(b.CMakeArgs)
	for i, option := range options {
		d, isDefinition := cmake.ParseDefinition(option)
		if isDefinition && linkerFlagsVariable.MatchString(d.Name) && b.linkerFlags() != "" {
			options[i] = list(d.Name, b.linkerFlags()+" "+d.Value)
		}
	}
	return options
}
