// Package fromenv translates the variables of the scripts that kiln replaces into kiln's flags.
package fromenv

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"dagger/kiln/internal/manifest"
	"dagger/kiln/internal/recipe"
	"dagger/kiln/internal/request"
	"dagger/kiln/internal/target"
)

// Flag is what one variable asks for.
type Flag struct {
	Variable string
	// Name has no dashes. Value is empty for a switch. With no Name, Value says why the variable needs no flag.
	Name, Value string
}

type reader struct {
	getenv func(string) string
	flags  []Flag
	errs   []error
}

// Read returns the flags that the environment asks of a command, given what its own flags ask for.
// A variable for something that is not being built is passed over.
func Read(getenv func(string) string, sofar manifest.Request) ([]Flag, error) {
	r := &reader{getenv: getenv}
	switch sofar.Command {
	case request.ROCSHMEM:
		r.rocshmem()
	case request.SGLang:
		r.sglang(sofar)
	case request.PyTorch, request.Libtorch:
		r.pytorch(sofar)
	default:
		r.engines(sofar)
	}
	slices.SortStableFunc(r.flags, func(a, b Flag) int { return strings.Compare(a.Name, b.Name) })
	return r.flags, errors.Join(r.errs...)
}

func (r *reader) engines(sofar manifest.Request) {
	command, engines, cuda := sofar.Command, sofar.Engines, sofar.Has(target.CUDA)
	for engine, variable := range map[*recipe.Recipe]string{
		recipe.Llama: "LLAMACPP_VERSION", recipe.Whisper: "WHISPERCPP_VERSION", recipe.StableDiffusion: "SDCPP_VERSION",
	} {
		if slices.Contains(engines, engine.Name) || command == request.Stack && engine == recipe.Llama {
			r.copy(variable, request.FlagPrefix(command, engine)+"ref")
		}
	}
	if command == "build-"+recipe.Llama.Name {
		cuda = r.llamaScript() || cuda
	}
	if slices.Contains(engines, recipe.StableDiffusion.Name) {
		r.stableDiffusion(command == request.Stack)
	}
	r.ggml(sofar.Target)
	cuda = r.when("GGML_CUDA", "cuda", "") || cuda
	rocm := r.when("GGML_HIP", "rocm", "") || sofar.Has(target.ROCm)
	if cuda {
		r.cuda()
	}
	if rocm {
		r.copy("CMAKE_HIP_ARCHITECTURES", "gpu-archs")
		r.copy("ROCM_PATH", "rocm-path")
	}
	if cuda || rocm {
		r.kernelTuning()
	}
}

// llamaScript reads the variables of the script that built one program of llama.cpp, and reports whether they ask for CUDA.
func (r *reader) llamaScript() bool {
	// The script cloned into this directory when it was not there; kiln has its own cache for that.
	if entries, _ := os.ReadDir(r.getenv("LLAMA_SRC_DIR")); len(entries) > 0 {
		r.copy("LLAMA_SRC_DIR", "source")
	}
	r.copy("LLAMA_BIN_DIR", "output")
	r.copy("CMAKE_BUILD_PARALLEL", "jobs")
	r.define("LLAMA_CMAKE_EXE_LINKER_FLAGS", "CMAKE_EXE_LINKER_FLAGS")
	r.define("LLAMA_CMAKE_SHARED_LINKER_FLAGS", "CMAKE_SHARED_LINKER_FLAGS")
	r.copy("LLAMA_CMAKE_EXTRA_ARGS", "cmake-args")
	return r.when("LLAMA_BUILD_CUDA", "cuda", "")
}

func (r *reader) stableDiffusion(stack bool) {
	r.when("SD_WEBP", "webp", "")
	r.when("SD_WEBM", "webm", "")
	switch own, set := r.boolean("SD_USE_VENDORED_GGML"); {
	case set && own && stack:
		r.errs = append(r.errs, errors.New("SD_USE_VENDORED_GGML asks for a second ggml, and a stack has one: "+
			"set it to 0, or build stable-diffusion.cpp alone with build-stable-diffusion"))
	case set && !own && !stack:
		r.errs = append(r.errs, errors.New("SD_USE_VENDORED_GGML asks for llama.cpp's ggml: use build-stack --engines stable-diffusion"))
	}
}

// backends reads the variables of those backends that have no flag of their own.
func (r *reader) backends(sofar target.Target) {
	var on []Flag
	changed := ""
	for _, backend := range []string{target.Metal, "vulkan", target.SYCL, target.OpenCL, target.BLAS} {
		variable := "GGML_" + strings.ToUpper(backend)
		wanted, set := r.boolean(variable)
		if set && wanted != sofar.Has(backend) {
			changed = variable
		}
		// A list of backends replaces Apple's default ones, so it has to name those that stay.
		if wanted || !set && sofar.AppleSDK && sofar.Has(backend) {
			on = append(on, Flag{Variable: variable, Name: "backends", Value: backend})
		}
	}
	if changed != "" && len(on) == 0 {
		r.add(changed, "backends", request.CPUOnly)
	} else if changed != "" {
		r.flags = append(r.flags, on...)
	}
	if slices.ContainsFunc(on, func(flag Flag) bool { return flag.Value == target.BLAS }) {
		r.copy("GGML_BLAS_VENDOR", "blas-vendor")
	}
}

func (r *reader) ggml(sofar target.Target) {
	r.backends(sofar)
	if on, set := r.boolean("GGML_OPENMP"); set && !on {
		r.add("GGML_OPENMP", "no-openmp", "")
	}
	native, all := r.when("GGML_NATIVE", "cpu", target.Native), r.when("GGML_CPU_ALL_VARIANTS", "cpu", target.AllCPUs)
	if native && all {
		r.errs = append(r.errs, errors.New("GGML_NATIVE and GGML_CPU_ALL_VARIANTS exclude each other: unset one"))
	}
}

func (r *reader) cuda() {
	r.copy("CMAKE_CUDA_ARCHITECTURES", "gpu-archs")
	if r.define("CMAKE_CUDA_COMPILER", "CMAKE_CUDA_COMPILER") {
		r.add("CMAKE_CUDA_COMPILER", "toolchain", request.System)
	}
}

func (r *reader) kernelTuning() {
	for _, option := range target.CUDASwitches {
		variable, _ := target.CUDAVariable(option)
		r.when(variable, "cuda-options", option)
	}
	if variable, _ := target.CUDAVariable(target.PeerMaxBatchSize); r.getenv(variable) != "" {
		r.add(variable, "cuda-options", target.PeerMaxBatchSize+"="+r.getenv(variable))
	}
}

func (r *reader) add(variable, flag, value string) {
	r.flags = append(r.flags, Flag{Variable: variable, Name: flag, Value: value})
}

// copy makes a variable's value the flag's.
func (r *reader) copy(variable, flag string) {
	if value := r.getenv(variable); value != "" {
		r.add(variable, flag, value)
	}
}

// define makes a variable's value that of a CMake variable.
func (r *reader) define(variable, name string) bool {
	value := r.getenv(variable)
	if value != "" {
		r.add(variable, "cmake-args", shellquote.Join("-D"+name+"="+value))
	}
	return value != ""
}

// when adds the flag if the variable is on.
func (r *reader) when(variable, flag, value string) bool {
	on, _ := r.boolean(variable)
	if on {
		r.add(variable, flag, value)
	}
	return on
}

func (r *reader) boolean(variable string) (on, set bool) {
	switch value := r.getenv(variable); strings.ToLower(strings.TrimSpace(value)) {
	case "1", "true", "on", "yes":
		return true, true
	case "0", "false", "off", "no":
		return false, true
	case "":
	default:
		r.errs = append(r.errs, fmt.Errorf("%s=%q is neither on nor off: use 1 or 0", variable, value))
	}
	return false, false
}
