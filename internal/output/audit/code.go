package audit

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/target/backend"
	"dagger/kiln/internal/target/platform"
)

const noBinaries = "kiln compiled none of this"

func checkArchitecture(_ context.Context, s *subject, r *Result) error {
	if s.promises.Foreign {
		return r.skip(noBinaries)
	}
	if s.promises.Platform().Halves != nil {
		s.checkSlices(r)
		return nil
	}
	for _, file := range s.binaries() {
		r.failIf(wrongPlatform(file, s.promises.PlatformName))
	}
	return nil
}

var cpuBackend = regexp.MustCompile(`^(lib/lib|bin/)ggml-cpu[.-]`)

func (s *subject) isCPUBackend(file binary.File) bool {
	return cpuBackend.MatchString(s.withoutSuffix(file.Name))
}

func checkCPU(_ context.Context, s *subject, r *Result) error {
	if len(s.promises.CPUKernel) > 0 {
		s.mustUse(r, "the kernel", s.packed, s.promises.CPUKernel...)
		if r.Status == Failed {
			r.Remedy = "choose instructions with --profile alone, " +
				"and drop -march and the like from --cflags and --cxxflags"
		}
		return nil
	}
	if s.promises.CPU == "" || s.promises.CPU == platform.Native {
		return r.skip("no CPU level was promised")
	}
	target := s.promises.Platform()
	allowed := s.promises.LowestCPULevel()
	required := allowed
	if s.promises.Plugins() {
		allowed = target.CPULevels[0]
		required = target.CPULevel(target.DefaultCPU)
	}
	var backendFiles []binary.File
	var unchecked []string
	for _, file := range s.loose {
		if s.isCPUBackend(file) {
			backendFiles = append(backendFiles, file)
		}
		s.checkHigherLevels(r, file)
		beyond := s.beyondLevel(file, allowed)
		if len(beyond) > 0 && s.mayHaveForeignDispatch(file) {
			unchecked = append(unchecked, file.Name)
			continue
		}
		for _, extension := range beyond {
			r.failf("%s has %s instructions, which a CPU of level %s lacks", file.Name, extension, allowed.Name)
			if runsCPUID(file) && !s.isCPUBackend(file) {
				r.Remedy = cpuRemedy + "; if that code runs only after a check of the CPU, add --waive cpu"
			}
		}
	}
	if len(unchecked) > 0 {
		r.Note = "a static library that chooses its instructions at run time may be in " + strings.Join(unchecked, ", ")
	}
	if required.Signature != "" && !s.lacksGGML() {
		s.mustUse(r, "ggml's CPU backend", backendFiles, required.Signature)
	}
	return nil
}

// checkHigherLevels checks the code of each level above the lowest against that level. A CPU backend has all of them,
// and a program or a library that links it may have them too.
func (s *subject) checkHigherLevels(r *Result, file binary.File) {
	levels := s.promises.CPULevels()
	higher := levels[min(1, len(levels)):]
	if len(file.Levels) > len(higher) {
		r.failf("%s has code for %d CPU levels, which is more than --cpu names", file.Name, len(file.Levels)+1)
	}
	for i, level := range higher {
		var used binary.Set
		if i < len(file.Levels) {
			used = file.Levels[i]
		}
		for _, extension := range lacking(level, used) {
			r.failf("%s has %s instructions in its code for %s, which a CPU of that level lacks",
				file.Name, extension, level.Name)
		}
		if s.isCPUBackend(file) && file.CodeSize > 0 && !slices.Contains(used, level.Signature) {
			r.failf("%s has no %s instruction in its code for %s, so it would be slower than that level promises",
				file.Name, level.Signature, level.Name)
		}
	}
}

// unreadNote is for a check that looks for code which may be in a file that has already failed the audit.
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
		uses := func(file binary.File) bool { return slices.Contains(file.Extensions, extension) }
		if !slices.ContainsFunc(files, uses) {
			r.failf("%s has no %s instruction, so it would be slower than its level promises", what, extension)
		}
	}
}

func checkGPU(_ context.Context, s *subject, r *Result) error {
	if len(s.promises.GPUArchs) == 0 {
		return r.skip("no GPU architecture was asked for")
	}
	if s.lacksGGML() {
		return r.skip("the package has no static libraries")
	}
	var cuda []string
	for _, arch := range s.promises.CUDAArchs() {
		if strings.Contains(arch, "-") {
			cuda = append(cuda, arch)
		} else {
			cuda = append(cuda, arch+"-real", arch+"-virtual")
		}
	}
	s.checkKernels(r, backend.CUDA, cuda)
	s.checkKernels(r, backend.ROCm, s.promises.HIPArchs())
	return nil
}

// checkKernels checks that a backend has code for exactly the wanted architectures.
func (s *subject) checkKernels(r *Result, gpu *backend.Backend, wanted []string) {
	var found binary.Set
	kernels := s.promises.Kernels[gpu]
	for _, file := range s.binaries() {
		if kernels == nil || !kernels.MatchString(path.Base(s.withoutSuffix(file.Name))) {
			continue
		}
		for _, arch := range file.GPUCode {
			found.Add(arch)
		}
	}
	for _, arch := range wanted {
		if len(s.unreadable) > 0 {
			r.Note = unreadNote
		} else if !slices.Contains(found, arch) {
			r.failf("the %s code lacks %s, which was asked for; it has %q", gpu.Name, arch, found)
		}
	}
	for _, arch := range found {
		if !slices.Contains(wanted, arch) {
			r.failf("the %s code has %s, which was not asked for", gpu.Name, arch)
		}
	}
}
