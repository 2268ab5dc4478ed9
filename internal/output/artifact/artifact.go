// Package artifact has the kinds of output that kiln makes. Each kind states what it promises, and the audit checks
// those promises.
package artifact

import (
	"regexp"

	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/target/backend"
)

// Artifact is a Tree, a set of Wheels, a Binding or an Archive.
type Artifact interface {
	Promises() Promises
}

// Promises is what the audit checks an output against.
type Promises struct {
	// Summary says in a few phrases what the output is.
	Summary []string
	// Target is the machine that the output runs on.
	spec.Target

	// Packed says that the binaries which kiln built are inside wheels or zips, and not loose in the output.
	Packed bool
	// IsBinding says that the packages are a user's, and that each must load by itself as a tree does.
	IsBinding bool
	// Foreign says that others compiled the binaries: they are published wheels, or come from the user's wheel.
	Foreign bool
	// BundledLicences says that a wheel has the licence of each library that it bundles.
	BundledLicences bool

	// IsProgram reports whether a file must be a linked program, so that a script cannot pass for it.
	IsProgram func(path string) bool
	// Kernels matches, for each GPU backend, the names of the binaries with code for the target's architectures.
	Kernels map[*backend.Backend]*regexp.Regexp
	// CPUKernel lists the instruction sets that the packed binaries must use.
	CPUKernel []string

	// LibSuffix is as in spec.Settings.
	LibSuffix string
	// SystemLibraries match the libraries that the output may expect on the machine.
	SystemLibraries []*regexp.Regexp
	// OwnLibraries has the prefixes of the libraries that must never come from the machine.
	OwnLibraries []string
	// Consumer is set if a C program can link the output through its CMake and pkg-config packages.
	Consumer *Consumer
}

// Consumer describes the program that the audit links to a tree of ggml.
type Consumer struct {
	// Engines lists the libraries that the program links besides ggml.
	Engines []Library
	// HidesSymbols says that a shared library which links the tree exports nothing of ggml.
	HidesSymbols bool
	// Sanitized says that the libraries need a sanitizer's runtime.
	Sanitized bool
	// SingleLibrary, if set, names after -l the shared library that repeats the static libraries.
	SingleLibrary string
}

// Library is an engine's main library, whose header is <Name>.h.
type Library struct {
	Name string
	// SymbolPrefix starts the names of the library's C functions.
	SymbolPrefix string
	// CXXHeader says that the header does not compile as C.
	CXXHeader bool
}

func noPrograms(string) bool { return false }
