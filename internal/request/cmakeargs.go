package request

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/cmake"
	"dagger/kiln/internal/recipe"
	"dagger/kiln/internal/target"
)

// ownedOptions maps CMake variables that a flag sets to that flag. Set behind its back, they would make
// the manifest untrue, or the stages disagree.
var ownedOptions = func() map[string]string {
	owned := map[string]string{
		"BUILD_SHARED_LIBS":           "--shared",
		"CMAKE_CUDA_ARCHITECTURES":    "--gpu-archs",
		"CMAKE_HIP_ARCHITECTURES":     "--gpu-archs",
		"GPU_TARGETS":                 "--gpu-archs",
		"AMDGPU_TARGETS":              "--gpu-archs",
		"ROCM_PATH":                   "--rocm-path",
		"USE_EXTERNAL_MPI":            "--mpi",
		"GGML_CPU_ARM_ARCH":           "--cpu",
		"CMAKE_SYSTEM_NAME":           "--platform",
		"CMAKE_OSX_ARCHITECTURES":     "--platform",
		"CMAKE_OSX_DEPLOYMENT_TARGET": "--macos-version",
		"CMAKE_OSX_SYSROOT":           "--macos-sdk",
		"CMAKE_INSTALL_PREFIX":        "-o",
		"LLAMA_BUILD_SERVER":          "--server",
		"LLAMA_OPENSSL":               "--openssl",
		"GGML_OPENMP":                 "--no-openmp",
		"SD_BUILD_SHARED_LIBS":        "--shared",
		"GGML_BLAS_VENDOR":            "--blas-vendor",
		"GGML_CPU_ALL_VARIANTS":       "--cpu all",
		"GGML_BACKEND_DL":             "--cpu all",
		"SD_WEBP":                     "--webp",
		"SD_WEBM":                     "--webm",
	}
	for _, option := range target.InstructionSetOptions {
		owned[option] = "--cpu"
	}
	for _, backend := range target.Backends {
		owned[backend.Switch] = "--backends " + backend.Name
		owned[cmp.Or(backend.SDSwitch, backend.Switch)] = "--backends " + backend.Name
	}
	return owned
}()

var (
	compilerVariable = regexp.MustCompile(`^CMAKE_(C|CXX|CUDA|HIP)_COMPILER$`)
	// CMake's options that only change what it prints.
	diagnostic = regexp.MustCompile(`^(-W[a-z=-]+|--(log-|debug-|trace|warn-)[\w=,-]*)$`)
)

func (r *Request) readCMakeArgs(o Options, p *Problems) {
	const flag = "--cmake-args"
	words := p.words(flag, o.CMakeArgs)
	for i := 0; i < len(words); i++ {
		word := words[i]
		if word == "-D" && i+1 < len(words) {
			i++
			word += words[i]
		}
		r.CMakeArgs = append(r.CMakeArgs, word)
		d, ok := cmake.ParseDefinition(word)
		if !ok {
			if !diagnostic.MatchString(word) {
				p.Addf(flag, "%q is not of the form -DNAME=VALUE: quote a value that has spaces, as in \"-DCMAKE_C_FLAGS='-g -O2'\"", word)
			}
			continue
		}
		name, compiler := d.Name, compilerVariable.FindStringSubmatch(d.Name)
		switch {
		case strings.Contains(word, "GGML_MAX_NAME"):
			p.Addf(flag, "kiln fixes GGML_MAX_NAME in ggml.h, at the length that stable-diffusion.cpp needs if that is built: drop it")
		case ownedOptions[name] != "" && r.canSet(name):
			p.Addf(flag, "kiln sets %s itself: use %s", name, ownedOptions[name])
		case ownedOptions[name] != "":
			p.Addf(flag, "kiln reserves %s, and %s has no flag for it: drop it", name, r.Command)
		case name == "MKL_ROOT" && r.Toolchain.SYCL:
			r.Toolchain.MKLPath = d.Value
			p.absolute(flag, d.Value)
		case compiler != nil && r.Toolchain.Pinned():
			p.Addf(flag, "a locked toolchain brings its own %s: drop it, or use the command line with --toolchain system", name)
		case compiler != nil:
			if r.Toolchain.Compilers == nil {
				r.Toolchain.Compilers = map[string]string{}
			}
			r.Toolchain.Compilers[compiler[1]] = d.Value
		}
	}
}

// canSet reports whether the command has the flag for one of ownedOptions.
func (r *Request) canSet(option string) bool {
	flag := ownedOptions[option]
	forAMD := flag == "--rocm-path" || flag == "--gpu-archs" && !strings.Contains(option, "CUDA")
	switch r.Command {
	case SGLang:
		return flag == "-o" || forAMD
	case ROCSHMEM:
		return flag == "-o" || forAMD || flag == "--mpi"
	case PyTorch, Libtorch:
		return flag == "-o" || flag == "--platform" || strings.HasPrefix(flag, "--macos-")
	}
	switch flag {
	case "--server", "--openssl":
		return slices.Contains(r.Engines, recipe.Llama.Name)
	case "--webp", "--webm":
		return slices.Contains(r.Engines, recipe.StableDiffusion.Name)
	}
	return flag != "--mpi"
}

// cmakeArgsFor leaves out the other engines' own options, so that changing one of those rebuilds that engine alone.
func (r *Request) cmakeArgsFor(engine *recipe.Recipe) []string {
	return slices.DeleteFunc(slices.Clone(r.CMakeArgs), func(arg string) bool {
		return slices.ContainsFunc(recipe.All, func(other *recipe.Recipe) bool {
			return other != engine && other.OptionPrefix != "" && strings.HasPrefix(arg, "-D"+other.OptionPrefix)
		})
	})
}

var cmakeTrue = regexp.MustCompile(`(?i)^(on|yes|y|true|[1-9]\d*)$`)

// turnsOn reports whether the user's last word on a CMake option turns it on.
func (r *Request) turnsOn(option string) (on bool) {
	for _, arg := range r.CMakeArgs {
		if d, ok := cmake.ParseDefinition(arg); ok && d.Name == option {
			on = cmakeTrue.MatchString(d.Value)
		}
	}
	return on
}
