package audit

import (
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/target/backend"
)

func checkMinimumVersion(_ context.Context, s *subject, r *Result) error {
	minimum := s.manifest.Minimum
	if minimum == nil {
		return r.skip("no minimum version is stated: a wheel's is in its tags, and a system toolchain has none")
	}
	for _, file := range s.binaries() {
		if minimum.Musl != "" {
			// musl has no symbol versions. An archive's minimum is a guess from functions that musl has too.
			if file.Floor != "" && !file.Archive {
				r.failf("%s needs version %s of glibc, and the output is for musl", file.Name, file.Floor)
			}
			continue
		}
		r.failIf(needsLaterSystem(file, s.promises.Platform().OS, minimum.System()))
		if minimum.GLIBCXX != "" && binary.Older(minimum.GLIBCXX, file.CXXFloor) {
			r.failf("%s needs GLIBCXX %s, and the minimum version is %s", file.Name, file.CXXFloor, minimum.GLIBCXX)
		}
	}
	return nil
}

func checkSearchPaths(_ context.Context, s *subject, r *Result) error {
	if s.promises.Foreign {
		return r.skip(noBinaries)
	}
	for _, file := range s.binaries() {
		for _, dir := range file.RPaths {
			// ROCm's compiler and MPI name their own directories, which the machine that runs the output has too.
			isOnEveryMachine := s.promises.Has(backend.ROCm) && isMachineDir(dir)
			if !binary.IsRelative(dir) && !isOnEveryMachine {
				r.failf("%s looks for libraries in %s", file.Name, dir)
			}
		}
	}
	// Packed binaries are skipped, because delocate gives the libraries that it bundles an unused install name.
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

// isMachineDir reports whether a directory is the system's, or belongs to ROCm, MPI or UCX.
func isMachineDir(dir string) bool { return machineDir.MatchString(path.Clean(dir)) }

func checkLibraries(_ context.Context, s *subject, r *Result) error {
	if s.promises.Packed && !s.promises.IsBinding {
		return r.skip("the repair and the check of wheels cover them")
	}
	if s.manifest.Toolchain.HasSystemCompilers() {
		r.Note = "a system toolchain may link any of the system's libraries"
	}
	for _, file := range s.loose {
		for _, needed := range missingLibraries(file, s.exists, s.mayComeFromSystem) {
			r.failf("%s needs %s, which it would not find in the output, and which is on no list", file.Name, needed)
		}
		mustBeStatic := s.promises.Platform().OS.StaticPrograms && !s.promises.Shared && path.Dir(file.Name) == "bin"
		if mustBeStatic && len(file.Needs) > 0 {
			r.failf("%s needs %s, so it would not run in an empty container", file.Name, file.Needs[0])
		}
		s.checkExports(file, r)
	}
	return nil
}

// mayComeFromSystem reports whether the output may expect a library on the machine that runs it.
func (s *subject) mayComeFromSystem(library string) bool {
	if s.manifest.Toolchain.HasSystemCompilers() {
		startsName := func(prefix string) bool { return strings.HasPrefix(path.Base(library), "lib"+prefix) }
		return !slices.ContainsFunc(s.promises.OwnLibraries, startsName)
	}
	matches := func(pattern *regexp.Regexp) bool { return pattern.MatchString(library) }
	return slices.ContainsFunc(s.promises.SystemLibraries, matches)
}

var linkedGGML = regexp.MustCompile(`^lib/libggml(-base)?\.`)

// withoutSuffix returns the path that a shared library would have without --lib-suffix.
func (s *subject) withoutSuffix(name string) string {
	if s.promises.LibSuffix == "" || path.Ext(name) == ".a" {
		return name
	}
	return strings.Replace(name, "-"+s.promises.LibSuffix+".", ".", 1)
}

// plainName returns the path that a library would have without --lib-suffix, and if it were no DLL.
func (s *subject) plainName(name string) string { return asLibrary(s.withoutSuffix(name)) }

// isPlugin reports whether a file is a backend that ggml loads as it runs.
func (s *subject) isPlugin(name string) bool {
	name = s.plainName(name)
	return s.promises.Plugins() && strings.HasPrefix(name, "lib/libggml") && !linkedGGML.MatchString(name)
}

// checkGGML checks that each of ggml's symbols is defined once.
func checkGGML(_ context.Context, s *subject, r *Result) error {
	definedIn := map[string][]string{}
	isGGMLSymbol := map[string]bool{}
	for _, file := range s.loose {
		isGGML := strings.HasPrefix(s.plainName(file.Name), "lib/libggml")
		// Plugins share their symbols by design, and a program repeats the symbols of its static libraries.
		if s.isPlugin(file.Name) || s.isSingleLibrary(file.Name) || !strings.HasPrefix(asLibrary(file.Name), "lib/") {
			continue
		}
		for symbol, count := range file.Defines {
			definedIn[symbol] = append(definedIn[symbol], slices.Repeat([]string{file.Name}, count)...)
			isGGMLSymbol[symbol] = isGGMLSymbol[symbol] || isGGML
		}
	}
	if !isGGMLSymbol["ggml_init"] {
		return r.skip("there is no ggml, or it has no machine code yet")
	}
	for _, symbol := range slices.Sorted(maps.Keys(definedIn)) {
		if isGGMLSymbol[symbol] && len(definedIn[symbol]) > 1 {
			r.failf("%s is defined in %s", symbol, strings.Join(definedIn[symbol], " and in "))
		}
	}
	return nil
}

func (s *subject) isSingleLibrary(name string) bool {
	consumer, system := s.promises.Consumer, s.promises.Platform().OS
	return consumer != nil && name == path.Join(system.SharedDir, system.SharedLibrary(consumer.SingleLibrary))
}

func checkOpenMP(_ context.Context, s *subject, r *Result) error {
	files := s.loose
	if s.promises.Packed && !s.promises.IsBinding {
		// A loose runtime beside wheels is preloaded to replace the wheels' runtime.
		files = s.packed
	}
	firstUser := map[string]string{}
	for _, file := range files {
		runtimes := slices.Clone(file.OpenMP)
		for _, name := range append([]string{file.Name}, file.Needs...) {
			runtimes.Add(binary.OpenMPRuntime(name))
		}
		for _, runtime := range runtimes {
			firstUser[runtime] = cmp.Or(firstUser[runtime], file.Name)
		}
	}
	if len(firstUser) > 1 {
		r.failf("%s uses %s, and %s uses %s",
			firstUser[binary.GNUOpenMP], binary.GNUOpenMP, firstUser[binary.LLVMOpenMP], binary.LLVMOpenMP)
	}
	return nil
}
