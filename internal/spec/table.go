package spec

import (
	"slices"
	"strings"

	"dagger/kiln/images"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/target/backend"
	"dagger/kiln/internal/target/platform"
	"dagger/kiln/internal/target/toolchain"
)

// This file is the option table. Its rows are in groups, and each command lists the groups that it takes. After a
// change, `make generate` writes the Dagger functions again.

// Table lists the rows of all groups. A manifest records an option only if the option is here.
var Table = slices.Concat(
	OutputOptions, StackOptions(nil, ""), ToolchainOptions, TargetOptions, CodeOptions, CommonOptions,
	ShardOptions, ProgramsOptions, LlamaOptions, StableDiffusionOptions, ROCSHMEMOptions, SGLangOptions, PyTorchOptions,
	LibtorchOptions, TorchOptions, CompilerOptions, ToolchainChoice, nodeOptions,
)

// Defaults that both the table and an engine need.
const (
	DefaultPython       = "3.12"
	DefaultROCSHMEMArch = "gfx950"
	DefaultSGLangArch   = "gfx942"
)

// StackOptions choose among the named engines of a stack. provider is the title of the engine that provides ggml.
func StackOptions(names []string, provider string) []Option {
	return []Option{{
		Name:    "engines",
		Help:    "The engines to build: " + strings.Join(names, ", ") + ". ggml always comes from " + provider + ".",
		Default: "all",
		Field:   func(b *Build) any { return &b.Engines },
		Record:  func(r *manifest.Request) any { return &r.Engines },
		AnyCase: true,
	}}
}

// Upstream describes an engine's source to SourceOptions.
type Upstream struct {
	Engine, Title, Repo, Ref string
	// Prefix starts the names of the flags.
	Prefix string
	// Ignore lists what no build reads, besides source.Ignored.
	Ignore []string
}

// SourceOptions say where an engine's source is. A manifest records the source itself, and not these options.
func SourceOptions(u Upstream) []Option {
	return []Option{
		{
			Name:   u.Prefix + "source",
			Help:   "A directory with the source of " + u.Title + ", instead of a repository. kiln only reads it.",
			Field:  func(b *Build) any { return &b.Source(u.Engine).Dir },
			Ignore: slices.Concat(source.Ignored, u.Ignore),
			Input:  u.Engine, Unrecorded: true,
		},
		{
			Name:       u.Prefix + "repo",
			Help:       "The git repository of " + u.Title + ".",
			Default:    u.Repo,
			Field:      func(b *Build) any { return &b.Source(u.Engine).Repo },
			Unrecorded: true,
		},
		{
			Name:       u.Prefix + "ref",
			Help:       "A tag, a branch, a full commit, pull/N/head or " + source.LatestRelease + ".",
			Default:    u.Ref,
			Field:      func(b *Build) any { return &b.Source(u.Engine).Ref },
			Unrecorded: true,
		},
		patchOption(u, "Patches for "+u.Title+" from git diff or git format-patch, to apply in order: "+
			"directories of .patch and .diff files, or on the command line such files."),
	}
}

func patchOption(u Upstream, help string) Option {
	return Option{
		Name:  u.Prefix + "patch",
		Help:  help,
		Field: func(b *Build) any { return &b.Source(u.Engine).Patches },
		Input: PatchInput(u.Engine), Unrecorded: true,
	}
}

// ToolchainOptions choose the toolchain of ggml and its engines.
var ToolchainOptions = []Option{
	cuda.withHelp("Build for NVIDIA GPUs with CUDA. The builder needs no GPU and no driver.", ""),
	cudaVersion.withHelp("The locked CUDA toolkit: 12 or 13.", "12"),
	rocm.withHelp("Build for AMD GPUs with ROCm: AMD's image under Dagger, or the system's ROCm. "+
		"The builder needs no GPU.", ""),
	rocmPath,
	{
		Name:    "backends",
		Help:    "Backends besides the CPU: " + strings.Join(backend.Names(), ", ") + ".",
		Default: "none. With Apple's SDK the default is metal,blas; pass --backends cpu to disable both",
		Field:   func(b *Build) any { return &b.Backends },
		Record:  func(r *manifest.Request) any { return &r.Backends },
		Sets:    backendVariables(),
		AnyCase: true,
	},
	{
		Name:    "blas-vendor",
		Help:    "The BLAS library, as CMake names it: OpenBLAS, or Intel10_64_dyn for MKL.",
		Default: "OpenBLAS, or Apple for macOS",
		Field:   func(b *Build) any { return &b.BLASVendor },
		Record:  func(r *manifest.Request) any { return &r.BLASVendor },
		Sets:    variables("GGML_BLAS_VENDOR"),
	},
	platformOption(platform.Names()).withDaggerDefault(platform.Default.Name),
	{
		Name:    "libc",
		Help:    "The C library on Linux: glibc, or musl for Alpine and for programs that load no library.",
		Default: glibc,
		Field:   func(b *Build) any { return &b.Libc },
		AnyCase: true,
	},
	macOSVersion.withHelp(macOSVersion.Help, platform.DarwinArm64.OS.SDK.DefaultVersion),
	macOSSDK.withHelp("Your copy of Apple's MacOSX.sdk, for Metal and Accelerate. "+
		"No file of the SDK is copied to the output.", ""),
}

// TargetOptions describe the machine that ggml is built for.
var TargetOptions = []Option{
	{
		Name: "gpu-archs",
		Help: "GPU architectures. For ROCm, names such as gfx942. For CUDA, 86 is machine code and PTX, " +
			"86-real is machine code, and 86-virtual is PTX.",
		Default: "a portable list",
		Field:   amdArchs.Field,
		Record:  amdArchs.Record,
		Sets:    variables("CMAKE_CUDA_ARCHITECTURES", "CMAKE_HIP_ARCHITECTURES", "GPU_TARGETS", "AMDGPU_TARGETS"),
	},
	{
		Name:    "cuda-runtime",
		Help:    "Where programs find CUDA's libraries: system, bundle (copied into the tree) or pip.",
		Default: backend.RuntimeSystem,
		Field:   func(b *Build) any { return &b.CUDARuntime },
		Record:  func(r *manifest.Request) any { return &r.CUDARuntime },
		AnyCase: true,
	},
	{
		Name: "cuda-options",
		Help: "Tuning of the CUDA and ROCm kernels: force-mmq, force-cublas, fa-all-quants, peer-max-batch-size=N, " +
			"or fa-quants=q8_0-q8_0+q8_0-q4_0 to compile flash attention for only those K-V cache types.",
		Field:   func(b *Build) any { return &b.CUDAOptions },
		Record:  func(r *manifest.Request) any { return &r.CUDAOptions },
		AnyCase: true,
	},
	{
		Name: "cpu",
		Help: "The oldest CPU that the output runs on: baseline, avx, avx2, avx-vnni, avx512, avx512-vnni, " +
			"avx512-bf16 or amx on x86-64; baseline, dotprod, i8mm or sve on Arm. " +
			"With several levels, as in avx2,avx512-bf16, ggml picks the best one when it starts. " +
			"darwin/universal takes levels for both halves, as in avx2,dotprod. " +
			"The value all builds plugins, and native is for the builder's CPU.",
		Default:  "avx2, or dotprod on Arm",
		Field:    func(b *Build) any { return &b.CPU },
		Record:   func(r *manifest.Request) any { return &r.CPU },
		Sets:     cpuVariables(),
		HasItems: true,
		AnyCase:  true,
	},
	{
		Name:  "no-openmp",
		Help:  "Use ggml's own threads instead of OpenMP, so that the output does not need libgomp.",
		Field: func(b *Build) any { return &b.NoOpenMP },
		Sets:  variables("GGML_OPENMP"),
		// A manifest records Target.OpenMP, which also depends on the platform and the backends.
		Unrecorded: true,
	},
	{
		Name:      "shared",
		Help:      "Build shared libraries instead of static libraries.",
		Field:     func(b *Build) any { return &b.Shared },
		Record:    func(r *manifest.Request) any { return &r.Shared },
		Sets:      variables("BUILD_SHARED_LIBS"),
		ImpliedBy: "--cpu all and SYCL need shared libraries",
	},
}

// CodeOptions choose how ggml and its engines are compiled.
var CodeOptions = []Option{
	{
		Name:    "build-type",
		Help:    "CMake's build type: " + strings.Join(buildTypes, ", ") + ".",
		Default: buildTypes[0], DaggerDefault: buildTypes[0],
		Field: func(b *Build) any { return &b.BuildType },
	},
	{
		Name: "sanitize",
		Help: "Sanitizers to compile in: " + strings.Join(sanitizers, ", ") +
			". The tree's packages then link their runtimes.",
		Field:   func(b *Build) any { return &b.Sanitize },
		AnyCase: true,
	},
	{
		Name: "visibility",
		Help: "The visibility of the symbols in static libraries: hidden, " +
			"or default to export them from your own shared library.",
		Default: hiddenVisibility,
		Field:   func(b *Build) any { return &b.Visibility },
		AnyCase: true,
	},
	{
		Name: "single-library",
		Help: "Also link lib<NAME>, one shared library that exports only the C API of the engines and ggml. " +
			"Implies --visibility default.",
		Field: func(b *Build) any { return &b.SingleLibrary },
	},
	{
		Name: "debug-info",
		Help: "The value split compiles with debug information, and moves it from the programs and shared libraries " +
			"to " + binary.DebugDir + ", where debuggers find it by build ID.",
		Default: noDebugInfo + ", unless --build-type has debug information",
		Field:   func(b *Build) any { return &b.DebugInfo },
		AnyCase: true,
	},
	{
		Name: "lib-suffix",
		Help: "Name the shared libraries like libllama-NAME.so, and version their symbols, " +
			"so that they can share a machine and a process with another tree's.",
		Field:   func(b *Build) any { return &b.LibSuffix },
		AnyCase: true,
	},
	{
		Name: "private-headers",
		Help: "Add the headers in src/ of ggml and each engine, such as ggml-impl.h, " +
			"and export ggml's private functions.",
		Field: func(b *Build) any { return &b.PrivateHeaders },
	},
	keepWork,
}

// CommonOptions are options of every build command.
var CommonOptions = []Option{
	{
		Name:   "cmake-args",
		Help:   "More -DNAME=VALUE arguments for CMake, as one string with a shell's quoting.",
		Field:  func(b *Build) any { return &b.CMakeArgs },
		Record: func(r *manifest.Request) any { return &r.CMakeArgs },
	},
	{
		Name:    "waive",
		Help:    "Audit checks whose findings are shown but do not fail the build, such as libraries or cpu.",
		Field:   func(b *Build) any { return &b.Waive },
		Record:  func(r *manifest.Request) any { return &r.Waived },
		AnyCase: true,
	},
	jobCount,
	timings,
}

// ShardOptions spread one build over several machines.
var ShardOptions = []Option{
	{
		Name: "shard",
		Help: "Compile only share I of N, such as 3/8, and write a cache export instead of the output. " +
			"Once all N exports are loaded into the cache, the build compiles nothing.",
		Field:      func(b *Build) any { return &b.Shard },
		Unrecorded: true,
	},
	{
		Name: "estimate",
		Help: "Write " + EstimateFile + " instead of building the output: " +
			"the refs' commits, and the time for the files that are not cached.",
		Field:      func(b *Build) any { return &b.Estimate },
		Unrecorded: true,
	},
	{
		Name: "commits",
		Help: "The commits to take for the refs, as ENGINE=COMMIT, so that all shards build the same source. " +
			"The output still names the refs.",
		Field:   func(b *Build) any { return &b.Commits },
		AnyCase: true, Unrecorded: true,
	},
}

// ProgramsOptions choose the programs of the engines on ggml.
var ProgramsOptions = []Option{{
	Name: "programs",
	Help: "Programs to build into bin/, such as llama-cli, llama-server, test-backend-ops, whisper-cli or sd-cli. " +
		"The value all builds every program except the engines' tests.",
	Field:  func(b *Build) any { return &b.Programs },
	Record: func(r *manifest.Request) any { return &r.Programs },
}}

// GGMLProgramsOptions choose the programs of ggml itself.
var GGMLProgramsOptions = []Option{ProgramsOptions[0].withHelp(
	"ggml's tests and examples to build into bin/, such as test-backend-ops or test-quantize-fns, or all.", "")}

// LlamaOptions concern only llama.cpp.
var LlamaOptions = []Option{
	{
		Name:   "server",
		Help:   "Add llama.cpp's server libraries, server-context and cpp-httplib, with their headers.",
		Field:  func(b *Build) any { return &b.Server },
		Record: func(r *manifest.Request) any { return &r.Server },
		Sets:   variables("LLAMA_BUILD_SERVER"),
	},
	{
		Name:   "openssl",
		Help:   "Build llama.cpp with HTTPS. The output then needs OpenSSL 3.",
		Field:  func(b *Build) any { return &b.OpenSSL },
		Record: func(r *manifest.Request) any { return &r.OpenSSL },
		Sets:   variables("LLAMA_OPENSSL"),
	},
	webUI.withHelp("A directory with the built files of llama.cpp's web UI, for llama-server to embed.", ""),
	{
		Name:    "llama-version",
		Help:    "The build number that llama.cpp reports, such as b9000.",
		Default: "the commit's tag, or b0",
		Field:   func(b *Build) any { return &b.LlamaVersion },
		AnyCase: true,
	},
}

// StableDiffusionOptions concern only stable-diffusion.cpp.
var StableDiffusionOptions = []Option{
	{
		Name:      "webp",
		Help:      "Add libwebp, and build stable-diffusion.cpp's programs with WebP images.",
		Field:     func(b *Build) any { return &b.WebP },
		Record:    func(r *manifest.Request) any { return &r.WebP },
		Sets:      variables("SD_WEBP"),
		ImpliedBy: "--webm needs WebP",
	},
	{
		Name:   "webm",
		Help:   "Add libwebm, and build stable-diffusion.cpp's programs with WebM video. Implies --webp.",
		Field:  func(b *Build) any { return &b.WebM },
		Record: func(r *manifest.Request) any { return &r.WebM },
		Sets:   variables("SD_WEBM"),
	},
	{
		Name:    "sd-version",
		Help:    "The version that stable-diffusion.cpp reports, such as master-650-1ceb5bd.",
		Default: "the commit's tag, the ref or the commit",
		Field:   func(b *Build) any { return &b.SDVersion },
	},
}

// ROCSHMEMOptions concern only rocSHMEM.
var ROCSHMEMOptions = []Option{
	amdArchs.withHelp("AMD GPU architectures.", DefaultROCSHMEMArch).withDaggerDefault(DefaultROCSHMEMArch),
	rocmPath,
	mpi.withHelp("The builder's directory with an Open MPI to link.", "none, and rocSHMEM loads an MPI at run time"),
}

// SGLangOptions concern only SGLang.
var SGLangOptions = []Option{
	{
		Name:    "version",
		Help:    "The version of the Python package. The version's tag is the default ref.",
		Default: "the ref's version, if the ref is a release tag",
		Field:   func(b *Build) any { return &b.Wheels.Version },
		Record:  func(r *manifest.Request) any { return &r.Wheels.Version },
	},
	onePython.withDaggerDefault(DefaultPython),
	{
		Name:    "profile",
		Help:    "The machine that SGLang runs on: cpu, cuda, rocm or intel.",
		Default: "cpu",
		Field:   func(b *Build) any { return &b.Wheels.Profile },
		Record:  func(r *manifest.Request) any { return &r.Wheels.Profile },
		AnyCase: true,
		// Dagger 1.0 has a --profile of its own.
		Parameter: "sglangProfile",
	},
	cuda.withHelp("Short for the profile cuda.", ""),
	rocm.withHelp("Short for the profile rocm.", ""),
	{
		Name:   "from-source",
		Help:   "Build a GPU profile's packages instead of downloading them. --jobs then defaults to 1.",
		Field:  func(b *Build) any { return &b.Wheels.FromSource },
		Record: func(r *manifest.Request) any { return &r.Wheels.FromSource },
	},
	cudaVersion.withHelp("The CUDA version of torch and of the locked toolkit: 12 or 13.", "13"),
	{
		Name:    "nvcc-threads",
		Help:    "How many architectures each nvcc compiles at once.",
		Default: "2",
		Field:   func(b *Build) any { return &b.Wheels.NVCCThreads },
		Record:  func(r *manifest.Request) any { return &r.Wheels.NVCCThreads },
	},
	amdArchs.withHelp("The one AMD GPU architecture of a kernel for ROCm.", DefaultSGLangArch),
	rocmPath,
	{
		Name:      "index-url",
		Help:      "The package index to use instead of every default index.",
		Field:     func(b *Build) any { return &b.Wheels.IndexURL },
		Record:    func(r *manifest.Request) any { return &r.Wheels.IndexURL },
		Parameter: "indexURL",
	},
	{
		Name:      "torch-index-url",
		Help:      "The package index that has torch.",
		Default:   "PyTorch's index for the profile. The CPU kernel is built against conda-forge's torch",
		Field:     func(b *Build) any { return &b.Wheels.TorchIndexURL },
		Record:    func(r *manifest.Request) any { return &r.Wheels.TorchIndexURL },
		Parameter: "torchIndexURL",
	},
	wheelhouse.withHelp("A directory of wheels to use instead of every default index.", ""),
}

// PyTorchOptions concern PyTorch's wheels, and not libtorch.
var PyTorchOptions = []Option{
	onePython.withHelp("The Python versions to build for, in parallel: "+pythonVersions()+", or all.", DefaultPython).
		withDaggerDefault(DefaultPython),
	{
		Name:    "package-name",
		Help:    "The package's name for pip. Python always imports the package as torch.",
		Default: "torch", DaggerDefault: "torch",
		Field:  func(b *Build) any { return &b.Wheels.PackageName },
		Record: func(r *manifest.Request) any { return &r.Wheels.PackageName },
	},
}

// LibtorchOptions concern libtorch, and not PyTorch's wheels.
var LibtorchOptions = []Option{
	wheel.withHelp("A PyTorch wheel to take libtorch, its version and its commit from, "+
		"instead of building a wheel.", ""),
	onePython,
}

// TorchOptions concern both PyTorch's wheels and libtorch.
var TorchOptions = []Option{
	{
		Name:    "version",
		Help:    "The release. The release's tag is the default ref.",
		Default: "the ref's version if the ref is a release tag, and otherwise the source's version.txt",
		Field:   func(b *Build) any { return &b.Wheels.Version },
		// A manifest records the final version, as --package-version.
		Unrecorded: true,
	},
	{
		Name:   "build-number",
		Help:   "A number N above 1 adds .postN to the version.",
		Field:  func(b *Build) any { return &b.Wheels.BuildNumber },
		Record: func(r *manifest.Request) any { return &r.Wheels.BuildNumber },
	},
	{
		Name:   "package-version",
		Help:   "The exact version of the output, whatever the release and the build number are.",
		Field:  func(b *Build) any { return &b.PackageVersion },
		Record: func(r *manifest.Request) any { return &r.Wheels.Version },
	},
	{
		Name:    "commit",
		Help:    "The commit to record in the output, for a source that is a directory.",
		Field:   func(b *Build) any { return &b.Wheels.Commit },
		Record:  func(r *manifest.Request) any { return &r.Wheels.Commit },
		AnyCase: true,
	},
	platformOption(toolchain.WheelPlatforms()),
	macOSVersion.withHelp(macOSVersion.Help, platform.DarwinArm64.OS.SDK.FirstVersion),
	macOSSDK.withHelp("Your copy of Apple's MacOSX.sdk, for Accelerate in a cross build. "+
		"No file of the SDK is copied to the output.", ""),
}

// CompilerOptions pass flags to the compilers of a wheel.
var CompilerOptions = []Option{
	{
		Name:   "cflags",
		Help:   "More flags for the C compiler, as one string with a shell's quoting.",
		Field:  func(b *Build) any { return &b.Wheels.CFlags },
		Record: func(r *manifest.Request) any { return &r.Wheels.CFlags },
	},
	{
		Name:   "cxxflags",
		Help:   "More flags for the C++ compiler, as one string with a shell's quoting.",
		Field:  func(b *Build) any { return &b.Wheels.CXXFlags },
		Record: func(r *manifest.Request) any { return &r.Wheels.CXXFlags },
	},
}

// ToolchainChoice is the last option of every build command.
var ToolchainChoice = []Option{{
	Name:       "toolchain",
	Help:       "Which compilers to use: locked for kiln's pinned compilers, or system for the compilers on PATH.",
	Default:    Locked,
	Field:      func(b *Build) any { return &b.Toolchain },
	AnyCase:    true,
	Unrecorded: true, CommandLineOnly: true,
}}

// These rows are in several groups, some with another help text in each.
var (
	cuda = Option{Name: "cuda", Field: func(b *Build) any { return &b.CUDA }, Unrecorded: true}
	rocm = Option{Name: "rocm", Field: func(b *Build) any { return &b.ROCm }, Unrecorded: true}
	// A manifest has the CUDA version in its toolchain's name.
	cudaVersion = Option{Name: "cuda-version", Field: func(b *Build) any { return &b.CUDAVersion }, Unrecorded: true}
	rocmPath    = Option{
		Name:       "rocm-path",
		Help:       "The builder's directory with ROCm.",
		Default:    "the ROCm of the hipconfig on PATH, or /opt/rocm",
		Field:      func(b *Build) any { return &b.ROCmPath },
		Sets:       variables("ROCM_PATH"),
		Unrecorded: true,
	}
	mpi = Option{
		Name:       "mpi",
		Field:      func(b *Build) any { return &b.MPIPath },
		Sets:       variables("USE_EXTERNAL_MPI"),
		Unrecorded: true,
	}
	amdArchs = Option{
		Name:   "gpu-archs",
		Field:  func(b *Build) any { return &b.GPUArchs },
		Record: func(r *manifest.Request) any { return &r.GPUArchs },
		Sets:   variables("CMAKE_HIP_ARCHITECTURES", "GPU_TARGETS", "AMDGPU_TARGETS"),
	}
	macOSVersion = Option{
		Name:   "macos-version",
		Help:   "The oldest macOS that the output runs on.",
		Field:  func(b *Build) any { return &b.MacOSVersion },
		Record: func(r *manifest.Request) any { return &r.MacOSVersion },
		Sets:   variables("CMAKE_OSX_DEPLOYMENT_TARGET"),
	}
	macOSSDK = Option{
		Name:       MacOSSDKInput,
		Field:      func(b *Build) any { return &b.MacOSSDK },
		Sets:       variables("CMAKE_OSX_SYSROOT"),
		Unrecorded: true,
	}
	webUI = Option{
		Name: WebUIInput, Field: func(b *Build) any { return &b.WebUI }, Parameter: "webUI", Unrecorded: true,
		Ignore: source.IgnoredInWebUI,
	}
	wheel      = Option{Name: WheelInput, Field: func(b *Build) any { return &b.Wheel }, Unrecorded: true}
	wheelhouse = Option{Name: WheelhouseInput, Field: func(b *Build) any { return &b.Wheelhouse }, Unrecorded: true}
	onePython  = Option{
		Name:    "python",
		Help:    "The Python version to build with: one of " + pythonVersions() + ".",
		Default: DefaultPython,
		Field:   func(b *Build) any { return &b.Wheels.Pythons },
		Record:  func(r *manifest.Request) any { return &r.Wheels.Pythons },
		AnyCase: true,
	}
)

func platformOption(names []string) Option {
	return Option{
		Name:    "platform",
		Help:    "The system that the output runs on: " + strings.Join(names, ", ") + ".",
		Default: "the builder's platform, which under Dagger is " + platform.Default.Name,
		Field:   func(b *Build) any { return &b.PlatformName },
		Record:  func(r *manifest.Request) any { return &r.Platform },
		Sets:    variables("CMAKE_SYSTEM_NAME", "CMAKE_OSX_ARCHITECTURES"),
		AnyCase: true,
	}
}

func (o Option) withHelp(help, defaultValue string) Option {
	o.Help = help
	o.Default = defaultValue
	return o
}

func (o Option) withDaggerDefault(value string) Option {
	o.DaggerDefault = value
	return o
}

func variables(names ...string) map[string]string {
	sets := map[string]string{}
	for _, name := range names {
		sets[name] = ""
	}
	return sets
}

func backendVariables() map[string]string {
	sets := map[string]string{}
	for _, b := range backend.All {
		if !b.AcceptsOption {
			sets[b.Option] = b.Name
		}
	}
	return sets
}

func cpuVariables() map[string]string {
	sets := variables(append(platform.CPUSwitches(), "GGML_NATIVE", "GGML_CPU_ARM_ARCH")...)
	sets["GGML_CPU_ALL_VARIANTS"] = platform.AllCPUs
	sets["GGML_BACKEND_DL"] = platform.AllCPUs
	return sets
}

func pythonVersions() string {
	var versions []string
	for _, python := range images.Pythons {
		versions = append(versions, python.Version)
	}
	return strings.Join(versions, ", ")
}
