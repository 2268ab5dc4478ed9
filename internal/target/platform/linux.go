package platform

import (
	"regexp"
	"strings"

	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/target/backend"
)

var linux = &OS{
	Name:             "Linux",
	NodeName:         "linux",
	Format:           binary.ELF,
	ABI:              ABIGlibc,
	CXXLibrary:       "stdc++",
	SystemLibraries:  regexp.MustCompile(`^(/usr/lib/|ld-linux|lib(c|m|mvec|dl|rt|util|pthread|gcc_s|stdc\+\+)\.so)`),
	HasOpenMP:        true,
	HasOpenSSL:       true,
	HasSanitizers:    true,
	HasDlopen:        true,
	SymbolsInterpose: true,
	UsesAuditwheel:   true,
	SharedDir:        "lib",
	DefaultBLAS:      backend.OpenBLAS,
	SharedLibrary:    func(name string) string { return "lib" + name + ".so" },
	ExportOnly: func(file string, symbols []string, listPath string) (string, []string) {
		return "{ global: " + strings.Join(symbols, ";\n") + "; local: *; };\n", []string{
			"-Xlinker", "--version-script=" + listPath, "-Wl,-soname," + file, "-Wl,--enable-new-dtags,--no-undefined",
			// The library calls its own functions, even in a process that has another ggml.
			"-Wl,-Bsymbolic",
		}
	},
	RunPath:      []string{"$ORIGIN", "$ORIGIN/../lib", "$ORIGIN/../" + RuntimeDir},
	CMakeOptions: []string{},
	// These are Debian's defaults. Fedora's are lib64, and shared libraries that are executable.
	InstallOptions: []string{"-DCMAKE_INSTALL_LIBDIR=lib", "-DCMAKE_INSTALL_SO_NO_EXE=ON"},
	ArchiveOptions: func(language string) []string {
		return []string{
			"-DCMAKE_" + language + "_ARCHIVE_CREATE=<CMAKE_AR> qcD <TARGET> <LINK_FLAGS> <OBJECTS>",
			"-DCMAKE_" + language + "_ARCHIVE_FINISH=<CMAKE_RANLIB> -D <TARGET>",
		}
	},
}
