package main

import (
	"github.com/spf13/pflag"

	"dagger/kiln/internal/request"
	"dagger/kiln/internal/stage"
)

// addSGLangFlags returns the flag for a directory of wheels.
func addSGLangFlags(flags *pflag.FlagSet, o *request.Options) *sourceFlags {
	flags.StringVar(&o.Version, "version", "", "The version of the Python package, whose tag is the default ref. Default: that of the ref, if it is a release's tag")
	addPythonFlag(flags, o)
	flags.StringVar(&o.Profile, "profile", "", "The machine that SGLang runs on: cpu, cuda, rocm or intel. Default: cpu")
	flags.BoolVar(&o.CUDA, "cuda", false, "Short for the cuda profile.")
	flags.BoolVar(&o.ROCm, "rocm", false, "Short for the rocm profile.")
	flags.BoolVar(&o.FromSource, "from-source", false, "Build a GPU profile's packages, with one compiler at a time by default, in place of downloading them.")
	flags.StringVar(&o.CUDAVersion, "cuda-version", "", "The CUDA of torch and of the locked toolkit: 12 or 13. Default: 13")
	flags.IntVar(&o.NVCCThreads, "nvcc-threads", 0, "How many architectures each nvcc compiles at once. Default: 2")
	flags.StringSliceVar(&o.GPUArchs, "gpu-archs", nil, "The one AMD GPU architecture of a kernel for ROCm. Default: "+request.DefaultSGLangArch)
	addROCmPathFlag(flags, o)
	flags.StringVar(&o.IndexURL, "index-url", "", "The package index to use in place of every default one.")
	flags.StringVar(&o.TorchIndexURL, "torch-index-url", "", "The index that has torch. Default: PyTorch's own for the profile; the CPU kernel is built on conda-forge's torch")
	wheelhouse := &sourceFlags{name: stage.Wheelhouse, prefix: stage.Wheelhouse + "-"}
	flags.StringVar(&wheelhouse.dir, stage.Wheelhouse, "", "A directory of wheels to use in place of every default index.")
	addCompilerFlags(flags, o)
	return wheelhouse
}

// addPyTorchFlags returns the flags for Apple's SDK and, for libtorch, for a wheel.
func addPyTorchFlags(flags *pflag.FlagSet, o *request.Options) (given []*sourceFlags) {
	if o.Command == request.Libtorch {
		given = append(given, &sourceFlags{name: stage.GivenWheel, prefix: stage.GivenWheel + "-", file: stage.WheelFile})
		flags.StringVar(&given[0].dir, stage.GivenWheel, "", "A wheel of PyTorch to take libtorch from, with its version and commit, in place of building one.")
		addPythonFlag(flags, o)
	} else {
		flags.StringSliceVar(&o.Pythons, "python", nil,
			"The Pythons to build for, side by side: 3.10, 3.11, 3.12, 3.13, 3.13t, 3.14, 3.14t, or all. Default: "+request.DefaultPython)
		flags.StringVar(&o.PackageName, "package-name", "", "The name that pip knows the package by. It is imported as torch in any case. Default: torch")
	}
	flags.StringVar(&o.Version, "version", "", "The release, whose tag is the default ref. Default: that of the ref, if it is a release's tag, or else the source's version.txt")
	flags.IntVar(&o.BuildNumber, "build-number", 0, "Above 1, it adds .postN to the version.")
	flags.StringVar(&o.PackageVersion, "package-version", "", "The exact version of the output, whatever the release and the build number.")
	flags.StringVar(&o.Commit, "commit", "", "The commit to record in the output, for a source that is a directory.")
	flags.StringVar(&o.Platform, "platform", "", "The system that the output runs on: linux/amd64 or darwin/arm64. Default: the builder's, which under Dagger is linux/amd64")
	flags.StringVar(&o.MacOSVersion, "macos-version", "", "The oldest macOS that the output runs on. Default: 11.0")
	sdk := &sourceFlags{name: stage.MacOSSDK, prefix: "macos-"}
	flags.StringVar(&sdk.dir, stage.MacOSSDK, "", "Your copy of Apple's MacOSX.sdk, for Accelerate and RPC in a cross build. Nothing of it reaches the output.")
	addCompilerFlags(flags, o)
	return append(given, sdk)
}

func addPythonFlag(flags *pflag.FlagSet, o *request.Options) {
	flags.StringSliceVar(&o.Pythons, "python", nil, "The Python to build with: one of 3.10, 3.11, 3.12, 3.13, 3.13t, 3.14, 3.14t. Default: "+request.DefaultPython)
}

func addCompilerFlags(flags *pflag.FlagSet, o *request.Options) {
	flags.Var((*words)(&o.CFlags), "cflags", "More flags for the C compiler, as one string with a shell's quoting.")
	flags.Var((*words)(&o.CXXFlags), "cxxflags", "More flags for the C++ compiler, as one string with a shell's quoting.")
}
