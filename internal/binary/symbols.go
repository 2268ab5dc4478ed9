package binary

import (
	"regexp"
	"strings"
)

var engineSymbol = regexp.MustCompile(`^(ggml|gguf|llama|whisper|sd)_\w+$`)

func (f *File) define(name string, strong bool) {
	// A private copy of ggml, inside a shared library, shows only by its local symbols.
	if strong && engineSymbol.MatchString(name) || name == "ggml_init" {
		f.Defines[name]++
	}
}

// An archive has no symbol versions. These are the symbols by which code from a later system fails to link on an older one.
var (
	laterGlibc = map[string]string{
		"pthread_cond_clockwait": "2.30", "gettid": "2.30", "__libc_single_threaded": "2.32", "arc4random": "2.36", "strlcpy": "2.38", "strlcat": "2.38",
	}
	laterLibstdcxx = map[string]string{
		"_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE15_M_replace_coldEPcmPKcmm": "3.4.31",
		"_ZSt21ios_base_library_initv": "3.4.32", "__cxa_call_terminate": "3.4.33",
	}
)

func (f *File) use(name string) {
	switch {
	case strings.HasPrefix(name, "GOMP_"):
		f.OpenMP.Add(GNUOpenMP)
	case strings.HasPrefix(name, "__kmpc_"):
		f.OpenMP.Add(LLVMOpenMP)
	case !f.Archive || f.Format != ELF:
	case strings.HasPrefix(name, "__isoc23_"):
		raise(&f.Floor, "2.38")
	case laterGlibc[name] != "" || laterLibstdcxx[name] != "":
		raise(&f.Floor, laterGlibc[name])
		raise(&f.CXXFloor, laterLibstdcxx[name])
	}
}

// The OpenMP runtimes. Intel's libiomp5 has the interface of LLVM's.
const (
	GNUOpenMP  = "libgomp"
	LLVMOpenMP = "libomp"
)

var openMPFile = regexp.MustCompile(`(?:^|/)(libgomp|libomp|libiomp5)[.-][^/]*$`)

// OpenMPRuntime names the runtime that a library is, by its path, or returns nothing.
func OpenMPRuntime(name string) string {
	if match := openMPFile.FindStringSubmatch(name); match != nil {
		return strings.Replace(match[1], "libiomp5", LLVMOpenMP, 1)
	}
	return ""
}
