package main

import (
	"os"
	"runtime"
	"slices"

	"github.com/spf13/pflag"

	"dagger/kiln/internal/ccache"
	"dagger/kiln/internal/files"
	"dagger/kiln/internal/outdir"
	"dagger/kiln/internal/recipe"
	"dagger/kiln/internal/request"
	"dagger/kiln/internal/stage"
)

// Each sentence here is also the comment on the same parameter of the Dagger functions; a test holds them equal.

// sourceFlags holds the three flags that say where an engine's source is, or the one for another of the user's directories.
type sourceFlags struct {
	name, prefix   string
	dir, repo, ref string
	// file, if set, says that directory is the path of a file, and is the name under which the stages see that.
	file string
}

func addSourceFlags(flags *pflag.FlagSet, engine *recipe.Recipe, prefix string) *sourceFlags {
	s := &sourceFlags{name: engine.Name, prefix: prefix}
	flags.StringVar(&s.dir, prefix+"source", "", "A directory with the source of "+engine.Title+", in place of a repository. It is only read.")
	flags.StringVar(&s.repo, prefix+"repo", "", "The git repository of "+engine.Title+". Default: "+engine.Repo)
	flags.StringVar(&s.ref, prefix+"ref", "", "A tag, a branch, a full commit or pull/N/head. Default: "+engine.Ref)
	return s
}

// validate checks the flags as a request for this machine.
func validate(o request.Options, sources ...*sourceFlags) (*request.Request, request.Problems) {
	return request.Validate(onThisMachine(o, sources...))
}

func onThisMachine(o request.Options, sources ...*sourceFlags) request.Options {
	o.Host, o.Sources = runtime.GOOS+"/"+runtime.GOARCH, map[string]request.SourceOptions{}
	for _, s := range sources {
		source := request.SourceOptions{Repo: s.repo, Ref: s.ref}
		if s.dir != "" && s.file != "" {
			source.Dir = func(string) bool {
				info, err := os.Stat(s.dir)
				return err == nil && info.Mode().IsRegular()
			}
		} else if s.dir != "" {
			source.Dir = files.In(os.DirFS(s.dir))
		}
		o.Sources[s.name] = source
	}
	return o
}

func addROCmPathFlag(flags *pflag.FlagSet, o *request.Options) {
	flags.StringVar(&o.ROCmPath, "rocm-path", "", "The builder's directory with ROCm. Default: that of the hipconfig on PATH, or /opt/rocm")
}

// addToolchainFlags returns the flag for Apple's SDK.
func addToolchainFlags(flags *pflag.FlagSet, o *request.Options) *sourceFlags {
	flags.BoolVar(&o.CUDA, "cuda", false, "Use CUDA, for NVIDIA GPUs. The builder needs no GPU and no driver.")
	flags.StringVar(&o.CUDAVersion, "cuda-version", "", "The locked CUDA toolkit: 12 or 13. Default: 12")
	flags.BoolVar(&o.ROCm, "rocm", false, "Use ROCm, for AMD GPUs: AMD's image under Dagger, else the machine's own. The builder needs no GPU.")
	addROCmPathFlag(flags, o)
	flags.StringSliceVar(&o.Backends, "backends", nil,
		"Backends besides the CPU: blas, cuda, metal, opencl, rocm, sycl, vulkan. Default: none, but metal and blas with Apple's SDK, which cpu turns off")
	flags.StringVar(&o.BLASVendor, "blas-vendor", "", "The BLAS library, as CMake names it: OpenBLAS, or Intel10_64_dyn for MKL. Default: OpenBLAS, or Apple for macOS")
	flags.StringVar(&o.Platform, "platform", "", "The system that the output runs on: linux/amd64, linux/arm64 or darwin/arm64. Default: the builder's, which under Dagger is linux/amd64")
	flags.StringVar(&o.MacOSVersion, "macos-version", "", "The oldest macOS that the output runs on. Default: 13.3")
	sdk := &sourceFlags{name: stage.MacOSSDK, prefix: "macos-"}
	flags.StringVar(&sdk.dir, stage.MacOSSDK, "", "Your copy of Apple's MacOSX.sdk, for Metal and Accelerate. Nothing of it reaches the output.")
	return sdk
}

func addTargetFlags(flags *pflag.FlagSet, o *request.Options) {
	flags.StringSliceVar(&o.GPUArchs, "gpu-archs", nil,
		"GPU architectures: gfx942 and the like for ROCm; for CUDA, 86 is machine code and PTX, 86-real and 86-virtual are one of the two. Default: a portable list")
	flags.StringVar(&o.CUDARuntime, "cuda-runtime", "",
		"Where programs find CUDA's libraries: system, bundle to copy them into the tree, or pip. Default: system")
	flags.StringSliceVar(&o.CUDAOptions, "cuda-options", nil, "CUDA tuning: force-mmq, force-cublas, fa-all-quants, peer-max-batch-size=N.")
	flags.StringVar(&o.CPU, "cpu", "",
		"The oldest CPU that the output runs on: baseline, avx2, avx512, amx or, on Arm, dotprod; all to choose at run time; native for the builder's own. Default: avx2 or dotprod")
	flags.BoolVar(&o.NoOpenMP, "no-openmp", false, "Use ggml's own threads in place of OpenMP, so that nothing needs libgomp.")
	flags.BoolVar(&o.Shared, "shared", false, "Build shared libraries in place of static ones.")
}

func addROCSHMEMFlags(flags *pflag.FlagSet, o *request.Options) {
	flags.StringSliceVar(&o.GPUArchs, "gpu-archs", nil, "AMD GPU architectures. Default: "+recipe.DefaultROCSHMEMArch)
	addROCmPathFlag(flags, o)
	flags.StringVar(&o.MPI, "mpi", "", "The builder's directory with an Open MPI to link. Default: none, and rocSHMEM loads one at run time")
}

func addCommonFlags(flags *pflag.FlagSet, o *request.Options) {
	flags.Var((*words)(&o.CMakeArgs), "cmake-args", "More -DNAME=VALUE arguments for CMake, as one string with a shell's quoting.")
	flags.StringSliceVar(&o.Waive, "waive", nil, "Checks of the audit whose findings are shown and do not fail the build, such as libraries or cpu.")
	addJobsFlag(flags, o)
}

func addForceFlag(flags *pflag.FlagSet, output *outdir.Dir) {
	flags.BoolVar(&output.Force, "force", false, "Replace an earlier output even if its files have been edited.")
}

func addJobsFlag(flags *pflag.FlagSet, o *request.Options) {
	flags.IntVarP(&o.Jobs, "jobs", "j", 0, "How many compilers run at once. Default: as many as fit the cores and the free memory")
}

// addCcacheFlags adds those that Dagger takes before the function's name.
func addCcacheFlags(flags *pflag.FlagSet, s *ccache.Settings) {
	flags.StringVar(&s.Remote, "ccache-remote", "", "A server that shares compiled objects between machines: redis://HOST or http://HOST/PATH. If it fails, the build goes on without it.")
	flags.BoolVar(&s.ReadOnly, "ccache-read-only", false, "Take objects from the remote and give it none, as a pull request should.")
	flags.StringVar(&s.Size, "ccache-size", "", "The limit for compiled objects on this machine. Default: "+ccache.DefaultSize)
}

func addEngineFlags(flags *pflag.FlagSet, engines []*recipe.Recipe, o *request.Options) {
	flags.StringSliceVar(&o.Programs, "programs", nil,
		"Programs to build into bin/, such as llama-cli, llama-server, test-backend-ops, whisper-cli or sd-cli.")
	if slices.Contains(engines, recipe.Llama) {
		flags.BoolVar(&o.Server, "server", false, "Add llama.cpp's server libraries, server-context and cpp-httplib, with their headers.")
		flags.BoolVar(&o.OpenSSL, "openssl", false, "Give llama.cpp HTTPS. Users of the output then need OpenSSL 3.")
	}
	if slices.Contains(engines, recipe.StableDiffusion) {
		flags.BoolVar(&o.WebP, "webp", false, "Add libwebp, and WebP images to stable-diffusion.cpp's programs.")
		flags.BoolVar(&o.WebM, "webm", false, "Add libwebm, and WebM video to stable-diffusion.cpp's programs. It implies WebP.")
	}
}
