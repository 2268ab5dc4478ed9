package audit

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/binary"
	"dagger/kiln/internal/recipe"
	"dagger/kiln/internal/target"
)

const noBinaries = "kiln compiled none of this"

func checkArchitecture(_ context.Context, s *subject, r *Result) error {
	if s.foreign() {
		return r.skip(noBinaries)
	}
	for _, file := range s.binaries() {
		if file.Platform != s.Request.Platform {
			r.failf("%s is for %s, and not for %s", file.Name, file.Platform, s.Request.Platform)
		}
	}
	return nil
}

// levels lists the extensions that each value of --cpu allows. The last is the one that it must use.
var levels = map[string][]string{
	"baseline": nil,
	"avx2":     {binary.SSE4, binary.AVX},
	"avx512":   {binary.SSE4, binary.AVX, binary.AVX512},
	"amx":      {binary.SSE4, binary.AVX, binary.AVX512, binary.VNNI, binary.AVX512VBMI, binary.AVX512BF16, binary.AMX},
	"dotprod":  {binary.FP16, binary.DotProduct},
}

var (
	cpuBackend = regexp.MustCompile(`^lib/libggml-cpu[.-]`)
	// The variants of --cpu all that every CPU of a platform must be able to load.
	plainVariant = regexp.MustCompile(`-(x64|armv8\.0_1)\.so$`)
)

// kernelExtensions lists what SGLang's kernel must use, if it is for the CPU that kiln chose.
func (s *subject) kernelExtensions() []string {
	if w := s.Request.Wheels; w == nil || w.Profile != recipe.ProfileCPU || w.March() != recipe.DefaultMarch {
		return nil
	}
	return []string{binary.AVX512, binary.AMX}
}

func checkCPU(_ context.Context, s *subject, r *Result) error {
	level := s.Request.CPU
	switch {
	case len(s.kernelExtensions()) > 0:
		s.mustUse(r, "the kernel", s.packed, s.kernelExtensions()...)
		if r.Status == Failed {
			r.Remedy = "choose instructions with --profile alone, and drop -march and the like from --cflags and --cxxflags"
		}
		return nil
	case level == "" || level == target.Native:
		return r.skip("no CPU level was promised")
	case s.Request.Plugins() && s.Request.Platform == target.MacOS:
		level = target.DefaultCPU[target.MacOS]
	case s.Request.Plugins():
		level = "baseline"
	}
	var backend []binary.File
	for _, file := range s.loose {
		isBackend := cpuBackend.MatchString(file.Name)
		if isBackend {
			backend = append(backend, file)
		}
		// Code that asks the CPU chooses its instructions as it runs: libwebp does, and what Intel's compiler links in.
		chooses := slices.Contains(file.Extensions, binary.CPUID) && (!isBackend || s.Request.Has(target.SYCL))
		if chooses || isBackend && s.Request.Plugins() && !plainVariant.MatchString(file.Name) {
			continue
		}
		for _, extension := range file.Extensions {
			if extension != binary.CPUID && !slices.Contains(levels[level], extension) {
				r.failf("%s has %s instructions, which a CPU of level %s lacks", file.Name, extension, level)
			}
		}
	}
	if s.Request.Plugins() {
		level = target.DefaultCPU[s.Request.Platform]
	}
	if allowed := levels[level]; len(allowed) > 0 {
		s.mustUse(r, "ggml's CPU backend", backend, allowed[len(allowed)-1])
	}
	return nil
}

// unreadNote is for a check that looks for code which may be in a file that has failed the audit already.
const unreadNote = "missing code is not reported, since a file could not be read"

func (s *subject) mustUse(r *Result, what string, files []binary.File, extensions ...string) {
	if len(s.unreadable) > 0 {
		r.Note = unreadNote
		return
	}
	if len(files) > 0 && !slices.ContainsFunc(files, func(file binary.File) bool { return file.CodeSize > 0 }) {
		r.Note = what + " has no machine code yet, as with link-time optimization"
		return
	}
	for _, extension := range extensions {
		if !slices.ContainsFunc(files, func(file binary.File) bool { return slices.Contains(file.Extensions, extension) }) {
			r.failf("%s has no %s instruction, so it would be slower than its level promises", what, extension)
		}
	}
}

// Where each backend's kernels are. rocSHMEM's are finished only in a program.
var gpuBinaries = map[string]*regexp.Regexp{
	target.CUDA: regexp.MustCompile(`^libggml-cuda\.`),
	target.ROCm: regexp.MustCompile(`^(libggml-hip\.|rocshmem_functional_tests$|common_ops\.)`),
}

func checkGPU(_ context.Context, s *subject, r *Result) error {
	if len(s.Request.GPUArchs) == 0 {
		return r.skip("no GPU architecture was asked for")
	}
	wanted := map[string][]string{target.ROCm: s.Request.HIPArchs()}
	for _, arch := range s.Request.CUDAArchs() {
		if strings.Contains(arch, "-") {
			wanted[target.CUDA] = append(wanted[target.CUDA], arch)
		} else {
			wanted[target.CUDA] = append(wanted[target.CUDA], arch+"-real", arch+"-virtual")
		}
	}
	for _, backend := range []string{target.CUDA, target.ROCm} {
		var found binary.Set
		for _, file := range s.binaries() {
			for i := 0; i < len(file.GPUCode) && gpuBinaries[backend].MatchString(path.Base(file.Name)); i++ {
				found.Add(file.GPUCode[i])
			}
		}
		for _, arch := range wanted[backend] {
			if len(s.unreadable) > 0 {
				r.Note = unreadNote
			} else if !slices.Contains(found, arch) {
				r.failf("the %s code lacks %s, which was asked for; it has %q", backend, arch, found)
			}
		}
		for _, arch := range found {
			if !slices.Contains(wanted[backend], arch) {
				r.failf("the %s code has %s, which was not asked for", backend, arch)
			}
		}
	}
	return nil
}
