package audit

import (
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/binary"
	"dagger/kiln/internal/target"
)

func checkFloor(_ context.Context, s *subject, r *Result) error {
	if s.Floor == nil {
		return r.skip("no floor is stated: a wheel's is in its tags, and the machine's own compilers have none")
	}
	system := cmp.Or(s.Floor.Glibc, s.Floor.MacOS)
	for _, file := range s.binaries() {
		if binary.Older(system, file.Floor) {
			r.failf("%s needs version %s of %s, and the floor is %s", file.Name, file.Floor, map[bool]string{true: "macOS", false: "glibc"}[s.Floor.MacOS != ""], system)
		}
		if s.Floor.GLIBCXX != "" && binary.Older(s.Floor.GLIBCXX, file.CXXFloor) {
			r.failf("%s needs GLIBCXX %s, and the floor is %s", file.Name, file.CXXFloor, s.Floor.GLIBCXX)
		}
	}
	return nil
}

func checkSearchPaths(_ context.Context, s *subject, r *Result) error {
	if s.foreign() {
		return r.skip(noBinaries)
	}
	for _, file := range s.binaries() {
		for _, dir := range file.RPaths {
			// ROCm's compiler and MPI name their own directories, which the machine that runs the output has too.
			if !binary.IsRelative(dir) && (!s.Request.Has(target.ROCm) || !isMachineDir(dir)) {
				r.failf("%s looks for libraries in %s", file.Name, dir)
			}
		}
	}
	// delocate gives what it bundles an install name that nothing uses.
	for _, file := range s.loose {
		if file.InstallName != "" && !strings.HasPrefix(file.InstallName, "@") {
			r.failf("%s has the install name %s", file.Name, file.InstallName)
		}
	}
	return nil
}

// machineDir matches a name only as a whole word, with or without a version: "compile" has "mpi" in it.
var machineDir = regexp.MustCompile(`(?i)^/(usr/|(.*[/_.-])?` +
	`(rocm|(o|open|i|intel)?mpi|mpich|mvapich|(open)?ucx|hpcx)\d*([/_.-]|$))`)

// isMachineDir reports whether a directory is the system's, or that of ROCm, MPI or UCX.
func isMachineDir(dir string) bool { return machineDir.MatchString(path.Clean(dir)) }

var (
	// everywhere matches what every machine of a platform has.
	everywhere = regexp.MustCompile(`^(/usr/lib/|/System/|ld-linux|lib(c|m|mvec|dl|rt|util|pthread|gcc_s|stdc\+\+)\.so)`)
	// forBackend matches what the machine must bring for each backend, as docs/audit.md states.
	forBackend = map[string]*regexp.Regexp{
		target.BLAS:   regexp.MustCompile(`^lib(openblas|mkl_)`),
		target.CUDA:   regexp.MustCompile(`^lib(cuda|cudart|cublas|cublasLt)\.so`),
		target.OpenCL: regexp.MustCompile(`^libOpenCL\.so`),
		target.SYCL:   regexp.MustCompile(`^lib(sycl|svml|imf|intlc|irng|irc|mkl_|tbb|OpenCL)`),
		"vulkan":      regexp.MustCompile(`^libvulkan\.so`),
	}
	openSSL    = regexp.MustCompile(`^lib(ssl|crypto)\.so\.3$`)
	ownLibrary = regexp.MustCompile(`^lib(ggml|llama|mtmd|whisper|parakeet|stable-diffusion|rocshmem)`)
)

func checkLibraries(_ context.Context, s *subject, r *Result) error {
	if s.Request.Wheels != nil {
		return r.skip("the repair and the check of wheels cover them")
	}
	if len(s.Toolchain.Tools) > 0 {
		r.Note = "the machine's own compilers may link any of its libraries"
	}
	for _, file := range s.loose {
		for _, needed := range file.Needs {
			if !file.Finds(needed, s.exists) && !s.stated(needed) {
				r.failf("%s needs %s, which it would not find in the output, and which is on no list", file.Name, needed)
			}
		}
	}
	return nil
}

// stated reports whether the output may leave a library to the machine.
func (s *subject) stated(library string) bool {
	if len(s.Toolchain.Tools) > 0 {
		return !ownLibrary.MatchString(path.Base(library))
	}
	return everywhere.MatchString(library) || s.Request.OpenMP && library == "libgomp.so.1" || s.Request.OpenSSL && openSSL.MatchString(library) ||
		slices.ContainsFunc(s.Request.Backends, func(backend string) bool {
			return forBackend[backend] != nil && forBackend[backend].MatchString(library)
		})
}

func checkGGML(_ context.Context, s *subject, r *Result) error {
	places, own := map[string][]string{}, map[string]bool{}
	for _, file := range s.loose {
		isGGML := strings.HasPrefix(file.Name, "lib/libggml")
		// Plugins share their names by design, and so does a program with the archives that it was linked from.
		if !strings.HasPrefix(file.Name, "lib/") || s.Request.Plugins() && isGGML && !linkedGGML.MatchString(file.Name) {
			continue
		}
		for symbol, count := range file.Defines {
			places[symbol], own[symbol] = append(places[symbol], slices.Repeat([]string{file.Name}, count)...), own[symbol] || isGGML
		}
	}
	if !own["ggml_init"] {
		return r.skip("there is no ggml, or it has no machine code yet")
	}
	for _, symbol := range slices.Sorted(maps.Keys(places)) {
		if own[symbol] && len(places[symbol]) > 1 {
			r.failf("%s is defined in %s", symbol, strings.Join(places[symbol], " and in "))
		}
	}
	return nil
}

var linkedGGML = regexp.MustCompile(`^lib/libggml(-base)?\.`)

func checkOpenMP(_ context.Context, s *subject, r *Result) error {
	// Beside SGLang's wheels lies a runtime that is preloaded to take the place of torch's.
	files := s.packed
	if s.Request.Wheels == nil {
		files = s.loose
	}
	users := map[string]string{}
	for _, file := range files {
		runtimes := slices.Clone(file.OpenMP)
		for _, name := range append([]string{file.Name}, file.Needs...) {
			runtimes.Add(binary.OpenMPRuntime(name))
		}
		for _, runtime := range runtimes {
			users[runtime] = cmp.Or(users[runtime], file.Name)
		}
	}
	if len(users) > 1 {
		r.failf("%s uses %s, and %s uses %s", users[binary.GNUOpenMP], binary.GNUOpenMP, users[binary.LLVMOpenMP], binary.LLVMOpenMP)
	}
	return nil
}
