package toolchain

import (
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/images"
)

// amd64Triple is the target triple of conda-forge's GCC for the builder.
const amd64Triple = "x86_64-conda-linux-gnu"

func (t *Tools) useLocked(s Spec) {
	t.SearchEnv = []string{"PATH=" + t.Path() + ":/usr/bin:/bin"}
	facts := t.facts()
	switch cross := facts.Cross; {
	case cross.Triple != "":
		t.useGCC(cross.Triple)
		t.Options = []string{"-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_SYSTEM_PROCESSOR=" + cross.Processor}
		t.Runtime = t.gccDir(cross.Triple, cross.Processor)
	case facts.AppleArchs != nil:
		t.useLLVMForMacOS(s)
	case facts.Target != "":
		t.useOwnSysroot()
	default:
		t.useGCC(amd64Triple)
		t.Roots = append([]string{t.Prefix}, t.Roots...)
		t.Runtime = filepath.Join(t.Prefix, "lib")
		// Code generators that the build compiles and runs need this GCC's libstdc++, which can be newer than the
		// system's libstdc++.
		t.SearchEnv = append(t.SearchEnv, "LD_LIBRARY_PATH="+t.generatorLibraries(s))
	}
	builder := t.addon(images.BuilderCompilers)
	if builder != "" {
		programs := filepath.Join(builder, builderPrograms)
		t.env = append(t.env, "CC_FOR_BUILD="+programs+"/gcc", "CXX_FOR_BUILD="+programs+"/g++")
	}
	if s.CUDA {
		t.useNVCC(t.bin("nvcc"))
		t.env = append(t.env, "CUDA_PATH="+t.Prefix)
	}
}

// gccDir returns GCC's own library directory. processor is as in the names of conda's packages.
func (t *Tools) gccDir(triple, processor string) string {
	return filepath.Join(t.Prefix, "lib", "gcc", triple, t.Lock.Package("gcc_impl_linux-"+processor).Version)
}

// generatorLibraries returns the directory of the libstdc++ that came with this GCC.
func (t *Tools) generatorLibraries(s Spec) string {
	// ROCm's compilers are the system's, and may need a newer libstdc++ than this one.
	if t.facts().NewerGCC && !s.ROCm {
		return t.gccDir(amd64Triple, "64")
	}
	return filepath.Join(t.Prefix, amd64Triple, "lib")
}

func (t *Tools) useGCC(triple string) {
	t.binutils = t.bin(triple + "-")
	t.CC = t.binutils + "gcc"
	t.CXX = t.binutils + "g++"
	t.Sysroot = filepath.Join(t.Prefix, triple, "sysroot")
	t.Roots = append([]string{t.Sysroot}, t.addonDirs(".")...)
}

// Path returns the directories to prepend to PATH for a locked toolchain's programs.
func (t Tools) Path() string {
	dirs := []string{t.bin("")}
	builder := t.addon(images.BuilderCompilers)
	if builder != "" {
		dirs = append(dirs, filepath.Join(builder, builderPrograms))
	}
	for _, addon := range t.libraryAddons() {
		if addon.Lock.Platform == t.Lock.Platform {
			dirs = append(dirs, addon.bin(""))
		}
	}
	return strings.Join(append(dirs, t.shellDirs()...), ":")
}

// CompilerID identifies a locked toolchain's compilers in ccache's keys. It includes the locks whose headers the
// compilers find through the environment, because ccache sees only the command line.
func (t Tools) CompilerID() string {
	id := filepath.Base(filepath.Dir(filepath.Dir(t.CXX)))
	for _, role := range []images.Role{images.MacOSCLibrary, images.MacOSCXXLibrary} {
		prefix := t.addon(role)
		if prefix != "" {
			id += " " + filepath.Base(prefix)
		}
	}
	return id
}

// addon returns the directory of the add-on with that role, or the empty string if the toolchain has none.
func (t Tools) addon(role images.Role) string {
	for _, addon := range t.Addons {
		if addon.facts().Role == role {
			return addon.Prefix
		}
	}
	return ""
}

// libraryAddons lists the add-ons in which a build looks for libraries, headers and generators.
func (t Tools) libraryAddons() []Packages {
	return slices.DeleteFunc(slices.Clone(t.Addons), func(addon Packages) bool {
		return addon.facts().Role != images.DefaultRole
	})
}

// addonDirs returns the named subdirectory of each library add-on.
func (t Tools) addonDirs(name string) []string {
	var dirs []string
	for _, addon := range t.libraryAddons() {
		dirs = append(dirs, filepath.Join(addon.Prefix, name))
	}
	return dirs
}

// BLASHeaders lists the directories that can hold a locked BLAS's headers.
func (t Tools) BLASHeaders() []string { return t.addonDirs("include") }
