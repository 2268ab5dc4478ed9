package audit

import (
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/target/backend"
	"dagger/kiln/internal/target/platform"
)

// This file says which instructions above the CPU level a file may have, because it chooses them at run time. CPUID
// alone does not show that: llama.cpp's common code runs CPUID only to count cores.

const cpuRemedy = "choose instructions with --cpu alone, and drop -march and the like from --cmake-args and the source"

func runsCPUID(file binary.File) bool { return slices.Contains(file.Extensions, binary.CPUID) }

// beyondLevel lists the instruction sets that a file may run on a CPU of the level, although that CPU lacks them.
func (s *subject) beyondLevel(file binary.File, level platform.CPULevel) []string {
	// With --cpu all, only the baseline variant is checked.
	isVariant := s.isCPUBackend(file) && s.promises.Plugins()
	if isVariant && !strings.HasSuffix(s.withoutSuffix(file.Name), s.promises.Platform().BaselinePlugin) {
		return nil
	}
	dispatched := s.dispatched(file)
	isDispatched := func(extension string) bool { return slices.Contains(dispatched, extension) }
	return slices.DeleteFunc(lacking(level, file.Extensions), isDispatched)
}

// lacking returns those of the instruction sets that a CPU of the level lacks.
func lacking(level platform.CPULevel, extensions []string) []string {
	return slices.DeleteFunc(slices.Clone(extensions), func(extension string) bool {
		return extension == binary.CPUID || level.Allows(extension) ||
			extension == binary.LZCNT && level.Allows(binary.AVX2)
	})
}

var withLibwebp = regexp.MustCompile(`^(lib|bin)/((lib)?(webp|sharpyuv|stable-diffusion)|sd-)`)

// dispatched lists the instruction sets that the engines' vendored code uses only after a check of the CPU.
func (s *subject) dispatched(file binary.File) []string {
	if !runsCPUID(file) || s.isCPUBackend(file) {
		return nil
	}
	// miniaudio's FLAC decoder has LZCNT.
	extensions := []string{binary.LZCNT}
	if s.manifest.Request.WebP && (withLibwebp.MatchString(file.Name) || s.isSingleLibrary(file.Name)) {
		extensions = append(extensions, binary.SSE4, binary.AVX, binary.AVX2)
	}
	return extensions
}

// linksStatically matches the CMake arguments that link in glibc, CUDA's libraries, a BLAS or a TLS library.
var linksStatically = regexp.MustCompile(`-static(-pie)?($|[^\w-])|_STATIC(_LIBS)?\b|_BUILD_(BORING|LIBRE)SSL\b`)

// mayHaveForeignDispatch reports whether a file can have a static library whose instructions kiln does not know.
// Intel's compiler always links one in.
func (s *subject) mayHaveForeignDispatch(file binary.File) bool {
	return runsCPUID(file) &&
		(s.promises.Has(backend.SYCL) || slices.ContainsFunc(s.manifest.Request.CMakeArgs, linksStatically.MatchString))
}
