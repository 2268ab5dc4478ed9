package pybuild

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/kballard/go-shellquote"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
	"dagger/kiln/internal/target/toolchain"
)

// isManylinux reports whether binaries are linked for the C++ runtime of manylinux_2_28, and not for the compiler's
// own.
func (b *Build) isManylinux() bool {
	return b.Toolchain.Pinned() && b.Toolchain.Name != toolchain.None && !b.Settings.UsesSDK()
}

func (b *builder) manylinuxDir() string { return b.in("manylinux") }

// libraryDirs lists the directories in which CMake can find libraries that the loader would not find: those of the
// toolchain's add-ons, and those of the prefixes that a system toolchain's environment names.
func (b *builder) libraryDirs() []string {
	dirs := b.Tools.LibraryDirs()
	for _, prefix := range filepath.SplitList(proc.Lookup(b.Tools.SearchEnv, "CMAKE_PREFIX_PATH")) {
		if !filepath.IsAbs(prefix) || filepath.Clean(prefix) == "/usr" {
			continue
		}
		for _, name := range []string{"lib", "lib64"} {
			if files.Exists(os.DirFS(prefix), name) {
				dirs = append(dirs, filepath.Join(prefix, name))
			}
		}
	}
	return dirs
}

// linkerFlags come first on each link line. They are quoted for a shell.
func (b *builder) linkerFlags() string {
	if b.isBinding() {
		return b.link().LinkerFlags()
	}
	if b.Settings.UsesSDK() {
		// For macOS, -g only makes the linker list the paths of the objects, which are gone after the build.
		return "-Wl,-S"
	}
	var flags []string
	if b.isManylinux() {
		flags = append(flags, "-L"+b.manylinuxDir())
	}
	// To link a program, ld must find the dependencies of the program's libraries. ld does not look for those in -L
	// directories, and wheels.cmake has taken the builder's directories off the run paths.
	for _, dir := range b.libraryDirs() {
		flags = append(flags, "-Wl,-rpath-link,"+dir)
	}
	return shellquote.Join(flags...)
}

var linkerFlagsVariable = regexp.MustCompile(`^CMAKE_(EXE|SHARED|MODULE)_LINKER_FLAGS$`)

// userOptions returns --cmake-args. The user's linker flags make CMake ignore LDFLAGS, so they get linkerFlags too.
func (b *builder) userOptions() []string {
	options := slices.Clone(b.CMakeArgs)
	for i, option := range options {
		definition, isDefinition := cmake.ParseDefinition(option)
		if isDefinition && linkerFlagsVariable.MatchString(definition.Name) && b.linkerFlags() != "" {
			options[i] = cmake.List(definition.Name, b.linkerFlags()+" "+definition.Value)
		}
	}
	return options
}
