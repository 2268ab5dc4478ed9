package platform

import (
	"regexp"

	"dagger/kiln/internal/backend"
	"dagger/kiln/internal/binary"
)

var linux = &OS{
	Name:            "Linux",
	Format:          binary.ELF,
	ABI:             "glibc",
	CXXLibrary:      "stdc++",
	SystemLibraries: regexp.MustCompile(`^(/usr/lib/|ld-linux|lib(c|m|mvec|dl|rt|util|pthread|gcc_s|stdc\+\+)\.so)`),
	HasOpenMP:       true,
	HasOpenSSL:      true,
	DefaultBLAS:     backend.OpenBLAS,
	RunPath:         []string{"$ORIGIN", "$ORIGIN/../lib", "$ORIGIN/../" + RuntimeDir},
	CMakeOptions:    []string{},
	ArchiveOptions: func(language string) []string {
		return []string{
			"-DCMAKE_" + language + "_ARCHIVE_CREATE=<CMAKE_AR> qcD <TARGET> <LINK_FLAGS> <OBJECTS>",
			"-DCMAKE_" + language + "_ARCHIVE_FINISH=<CMAKE_RANLIB> -D <TARGET>",
		}
	},
}
