package binary

import (
	"regexp"
	"strings"
)

var engineSymbol = regexp.MustCompile(`^(ggml|gguf|llama|whisper|sd)_\w+$`)

// define records a symbol that the file defines.
func (f *File) define(name string, strong bool) {
	// ggml_init counts even as a local symbol, the only sign of a private copy of ggml inside a shared library.
	if strong && engineSymbol.MatchString(name) || name == "ggml_init" {
		f.Defines[name]++
	}
	if strong && f.Archive && !strings.HasPrefix(name, "_Z") {
		f.Globals = append(f.Globals, strings.Clone(name))
	}
}

// A static archive has no symbol versions. These tables list the symbols that make code from a newer system fail to
// link on an older system, with the version that introduced each symbol.
var (
	newGlibcSymbols = map[string]string{
		"pthread_cond_clockwait": "2.30", "gettid": "2.30", "__libc_single_threaded": "2.32",
		"arc4random": "2.36", "strlcpy": "2.38", "strlcat": "2.38",
	}
	newLibstdcxxSymbols = map[string]string{
		"_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE15_M_replace_coldEPcmPKcmm": "3.4.31",
		"_ZSt21ios_base_library_initv": "3.4.32", "__cxa_call_terminate": "3.4.33",
	}
)

// memoryResourceSymbol matches std::pmr, which came to the libc++ of macOS in 14.0. The headers that kiln uses without
// an SDK do not say so, and the compiler cannot object.
var memoryResourceSymbol = regexp.MustCompile(`^_Z(NK?|T[VIS]N)St3__13pmr`)

// use records an undefined symbol that the file refers to.
func (f *File) use(name string) {
	switch {
	case strings.HasPrefix(name, "GOMP_"):
		f.OpenMP.Add(GNUOpenMP)
	case strings.HasPrefix(name, "__kmpc_"):
		f.OpenMP.Add(LLVMOpenMP)
	case f.Format == MachO && memoryResourceSymbol.MatchString(name):
		raiseMinimum(&f.Floor, "14.0")
	case !f.Archive || f.Format != ELF:
	case strings.HasPrefix(name, "__isoc23_"):
		raiseMinimum(&f.Floor, "2.38")
	case newGlibcSymbols[name] != "" || newLibstdcxxSymbols[name] != "":
		raiseMinimum(&f.Floor, newGlibcSymbols[name])
		raiseMinimum(&f.CXXFloor, newLibstdcxxSymbols[name])
	}
}

// The OpenMP runtimes. Intel's libiomp5 has the interface of LLVM's.
const (
	GNUOpenMP  = "libgomp"
	LLVMOpenMP = "libomp"
)

var openMPFile = regexp.MustCompile(`(?:^|/)(libgomp|libomp|libiomp5)[.-][^/]*$`)

// OpenMPRuntime returns the OpenMP runtime that a library's path names, or the empty string for any other library.
func OpenMPRuntime(name string) string {
	match := openMPFile.FindStringSubmatch(name)
	if match == nil {
		return ""
	}
	return strings.Replace(match[1], "libiomp5", LLVMOpenMP, 1)
}
