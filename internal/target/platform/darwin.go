package platform

import (
	"regexp"
	"strings"

	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/target/backend"
)

var darwin = &OS{
	Name:     "macOS",
	NodeName: "darwin",
	Format:   binary.MachO,
	ABI:      ABIMacOS,
	// 11.0 is the first macOS for Apple's own processors.
	SDK:              &SDK{FirstVersion: "11.0", DefaultVersion: backend.AccelerateMinimum},
	CXXLibrary:       "c++",
	SystemLibraries:  regexp.MustCompile(`^/(usr/lib|System)/`),
	HasOpenMP:        false,
	HasOpenSSL:       false,
	HasDlopen:        true,
	SymbolsInterpose: true,
	UsesDSYM:         true,
	SharedDir:        "lib",
	DefaultBLAS:      backend.Accelerate,
	SharedLibrary:    func(name string) string { return "lib" + name + ".dylib" },
	ExportOnly: func(file string, symbols []string, listPath string) (string, []string) {
		return "_" + strings.Join(symbols, "\n_") + "\n", []string{
			"-exported_symbols_list", listPath, "-Wl,-install_name,@rpath/" + file,
			// Room for the longer paths that install_name_tool writes, as CMake leaves in every other binary.
			"-Wl,-headerpad_max_install_names",
		}
	},
	RunPath:      []string{"@loader_path", "@loader_path/../lib"},
	CMakeOptions: []string{"-DCMAKE_INSTALL_NAME_DIR=@rpath", "-DCMAKE_BUILD_WITH_INSTALL_NAME_DIR=ON"},
	// Xcode's ar reads ZERO_AR_DATE from the environment, and LLVM's ar is deterministic by default.
	ArchiveOptions: func(string) []string { return nil },
}
