package platform

import (
	"regexp"

	"dagger/kiln/internal/output/binary"
)

// OS holds what the platforms of one operating system share.
type OS struct {
	// Name is the name in messages.
	Name string
	// Format is for reading and editing binaries. Every other fact about a system has a field of its own.
	Format binary.Format
	// ABI names what a minimum version is a version of.
	ABI string
	// FixedMinimum is set for a system whose binaries do not state a minimum version. It is the version that the locked
	// toolchain builds for.
	FixedMinimum string
	// SDK is nil for a system that is built without a vendor's SDK.
	SDK *SDK

	// CXXLibrary is the C++ standard library, by its name after -l.
	CXXLibrary string
	// OwnCXXLibrary says that kiln brings CXXLibrary, which is static. A tree with static libraries then includes
	// CXXLibrary. Each shared library has a private copy, so only libraries with a C interface can be shared.
	OwnCXXLibrary bool
	// StaticPrograms says that the programs of a static build load no library at all.
	StaticPrograms bool
	// SystemLibraries matches the libraries that every machine has.
	SystemLibraries *regexp.Regexp
	// HasOpenMP says that the system's compilers come with an OpenMP runtime.
	HasOpenMP bool
	// HasOpenSSL says that the system has an OpenSSL for programs to load.
	HasOpenSSL bool
	// HasSanitizers says that the locked toolchain has the sanitizers' runtimes.
	HasSanitizers bool
	// HasDlopen says that libraries are loaded with POSIX's dlopen and dladdr, and not with the Win32 API.
	HasDlopen bool
	// HasMSVC says that consumers may compile with MSVC, which cannot link kiln's static libraries.
	HasMSVC bool
	// NodeName is the system's name in Node.js and npm.
	NodeName string
	// DefaultBLAS is the default of --blas-vendor.
	DefaultBLAS string

	// SharedLibrary returns the file name of a shared library, from its name after -l.
	SharedLibrary func(name string) string
	// SharedDir is the directory of a tree that has the shared libraries.
	SharedDir string
	// ImportLibrary is set for a system on which programs do not link a shared library itself. It returns the name of
	// the file in lib/ that they link.
	ImportLibrary func(name string) string
	// ProgramSuffix ends the file name of a program.
	ProgramSuffix string
	// PlainFiles says that the system's usual file system ignores letter case, and has no symbolic links.
	PlainFiles bool
	// SymbolsInterpose says that a symbol which one shared library exports can replace another library's symbol.
	SymbolsInterpose bool
	// ExportsAreMarked says that projects mark every symbol that a shared library exports, as the system's own compiler
	// requires.
	ExportsAreMarked bool
	// UsesDSYM says that the linker leaves debug information in the object files, for dsymutil to collect.
	UsesDSYM bool
	// UsesAuditwheel says that auditwheel checks which libraries a wheel loads.
	UsesAuditwheel bool
	// ExportOnly returns the compiler's arguments for a shared library of that file name which exports only some C
	// symbols. The caller must first write list to listPath.
	ExportOnly func(file string, symbols []string, listPath string) (list string, args []string)

	// RunPath lists where a binary in bin/ or lib/ looks for libraries.
	RunPath []string
	// CMakeOptions are the arguments that make a tree's libraries relocatable.
	CMakeOptions []string
	// InstallOptions are the CMake arguments that replace the defaults which CMake takes from the builder's
	// distribution.
	InstallOptions []string
	// ArchiveOptions returns the CMake arguments that keep times and owners out of one language's static libraries.
	ArchiveOptions func(language string) []string
}

// The values of OS.ABI.
const (
	ABIGlibc   = "glibc"
	ABIMusl    = "musl"
	ABIMacOS   = "macOS"
	ABIWindows = "Windows"
)

// SDK describes a system whose outputs state a minimum version, and whose frameworks are in a vendor's SDK.
type SDK struct {
	// FirstVersion is the oldest accepted minimum version, and DefaultVersion is the default.
	FirstVersion, DefaultVersion string
}

// ownCXXLibrary is libc++ with its ABI library. Its name differs from libc++'s, so that a tree's lib/ does not hide the
// libc++ of a consumer's compiler.
const ownCXXLibrary = "kiln-c++"

// RuntimeDir holds the libraries that a tree bundles for its programs. It is separate from lib/, so that a consumer's
// link does not pick up the bundled libraries.
const RuntimeDir = "lib/runtime"
