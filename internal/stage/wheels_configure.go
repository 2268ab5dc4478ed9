package stage

import (
	"cmp"
	"context"
	_ "embed"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"dagger/kiln/images"
	"dagger/kiln/internal/cmake"
	"dagger/kiln/internal/files"
	"dagger/kiln/internal/launcher"
	"dagger/kiln/internal/recipe"
	"dagger/kiln/internal/target"
)

//go:embed wheels.cmake
var wheelsPrelude string

func (b *wheelBuild) seed() string { return b.in("seed.cmake") }

// kernelDir is where CMake builds a package that has no OwnBuildDir.
func (b *wheelBuild) kernelDir() string { return b.in("kernel") }

// writeSeed writes the file through which CMake gets its options. The build backends pass on only some.
func (b *wheelBuild) writeSeed(ctx context.Context, p recipe.Package) error {
	numpy, err := b.venv.Print(ctx, "numpy", "numpy.get_include()")
	if err != nil {
		return err
	}
	prelude := b.in("prelude.cmake")
	options := slices.Concat(b.toolchainOptions(), launcher.Options(b.env.Self), p.Options, []string{
		"-DCMAKE_PROJECT_INCLUDE=" + prelude, "-DCMAKE_POLICY_VERSION_MINIMUM=3.5", "-DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON",
	})
	for _, module := range []string{"Python", "Python3"} {
		options = append(options, list(module+"_INCLUDE_DIR", b.pythonHeaders()), list(module+"_NumPy_INCLUDE_DIR", numpy))
	}
	if err := files.Write(prelude, []byte(wheelsPrelude+p.Prelude)); err != nil {
		return err
	}
	return files.Write(b.seed(), []byte(cmake.Seed(append(options, b.userOptions()...))))
}

// cudaTarget is the directory with the toolkit's headers and libraries.
func (b *wheelBuild) cudaTarget() string {
	return filepath.Join(b.tools.CUDARoot(), "targets", "x86_64-linux")
}

func (b *wheelBuild) toolchainOptions() []string {
	// With this option PyTorch would build protoc for macOS, and then try to run it.
	options := slices.DeleteFunc(slices.Clone(b.tools.Options), func(option string) bool {
		return strings.HasPrefix(option, "-DCMAKE_OSX_ARCHITECTURES=")
	})
	if b.Settings.Has(target.CUDA) {
		// torch's CMake package runs a program that links libcudart. LD_LIBRARY_PATH would also serve, but would
		// replace torch's own CUDA libraries whenever the build imports it.
		rpath := "-Wl,-rpath," + filepath.Join(b.cudaTarget(), "lib")
		options = append(options, list("CMAKE_EXE_LINKER_FLAGS_INIT", shellquote.Join(rpath)))
	}
	if b.Settings.Platform != target.MacOS {
		return append(options, b.findOptions(b.torchPrefix)...)
	}
	// Found unaided, it would be Homebrew's or none.
	openMP := b.packages(images.MacOSOpenMP).Prefix
	options = append(options, list("OpenMP_libomp_LIBRARY", b.openMPRuntime()))
	for _, language := range []string{"C", "CXX"} {
		options = append(options, list("OpenMP_"+language+"_LIB_NAMES", "libomp"),
			list("OpenMP_"+language+"_FLAGS", "-Xpreprocessor -fopenmp -I"+filepath.Join(openMP, "include")))
	}
	if !b.Cross() {
		// CMake 4 leaves this empty unless it is given, and PyTorch then looks for Accelerate only in Xcode.app.
		// CMake turns an SDK's name into its path.
		return append(options, list("CMAKE_OSX_SYSROOT", cmp.Or(lookup(b.tools.SearchEnv, "SDKROOT"), "macosx")))
	}
	return slices.Concat(options, b.findOptions(b.sysroot(), openMP), recipe.PyTorchCrossOptions(b.env.path(HostPrograms)),
		[]string{list("CMAKE_OSX_SYSROOT", b.sysroot())})
}

// PyTorch reads these from the environment, and lets that win over CMake's cache.
var switchVariable = regexp.MustCompile(`^((USE|BUILD)_\w+|BLAS|INSTALL_TEST)$`)

// buildEnv is the whole environment of a package's build. Of two entries with one name, the later counts.
func (b *wheelBuild) buildEnv(p recipe.Package) []string {
	env, w, jobs := b.environment(p.March), b.Settings.Wheels, strconv.Itoa(b.jobs)
	env = slices.Concat(env, p.Env, []string{
		prepend(env, "PATH", b.venv.Bin(""), filepath.Dir(b.tools.CMake), filepath.Dir(b.tools.Ninja)),
		prepend(env, "CMAKE_PREFIX_PATH", append([]string{b.torchPrefix}, b.tools.Prefixes...)...),
		"CMAKE_TOOLCHAIN_FILE=" + b.seed(), "CMAKE_GENERATOR=Ninja", "MAX_JOBS=" + jobs, "CMAKE_BUILD_PARALLEL_LEVEL=" + jobs,
		"PYTHONHASHSEED=0", "PYTHONUTF8=1", "PYTHONUNBUFFERED=1", "NO_COLOR=1",
	})
	cxxflags := w.CXXFlags
	if b.torchFromConda {
		// Its headers include those of packages that torch's own wheel has inside it.
		cxxflags = append([]string{"-isystem", b.in(condaTorch, "include")}, cxxflags...)
		env = append(env, prepend(env, "CMAKE_PREFIX_PATH", b.in(condaTorch)))
	}
	for name, flags := range map[string][]string{"CFLAGS": w.CFlags, "CXXFLAGS": cxxflags} {
		if len(flags) > 0 {
			env = append(env, name+"="+shellquote.Join(flags...))
		}
	}
	if p.Downloads {
		env = append(env, slices.DeleteFunc(os.Environ(), func(entry string) bool { return !networkVariable.MatchString(entry) })...)
	} else {
		env = append(env, offline...)
	}
	if !p.OwnBuildDir {
		// scikit-build-core's default is a new name each time, which would keep ccache from hitting.
		env = append(env, "SKBUILD_BUILD_DIR="+b.kernelDir())
	}
	if p.Torch != "" && b.spec.Pinned() {
		// SGLang finds libnuma through the first. It also names the distribution's libraries, whose glibc must not win.
		env = append(env, "CONDA_PREFIX="+b.tools.Addons[0].Prefix, "LDFLAGS=-L"+filepath.Join(b.tools.Sysroot, "usr", "lib64")+" "+lookup(env, "LDFLAGS"))
	}
	if flags := b.linkerFlags(); flags != "" {
		env = append(env, "LDFLAGS="+strings.TrimSpace(flags+" "+lookup(env, "LDFLAGS")))
	}
	if b.Settings.Has(target.CUDA) {
		// torch's own FindCUDA looks for headers only in the toolkit's include, where conda-forge's has none.
		env = append(env, "CUDA_INC_PATH="+b.cudaTarget())
	}
	if b.Settings.Has(target.ROCm) {
		env = append(env, "ROCM_HOME="+b.tools.ROCm, "PYTORCH_NVCC="+shellquote.Join(b.env.Self, launcher.Command, "HIP", b.tools.HIPCC()))
	}
	if b.Settings.Platform == target.MacOS {
		env = append(env, "OMP_PREFIX="+b.packages(images.MacOSOpenMP).Prefix, "_PYTHON_HOST_PLATFORM=macosx-"+b.Settings.MacOSVersion+"-arm64")
	}
	if b.Cross() {
		env = append(env, "SDKROOT="+b.sysroot())
	}
	for _, arg := range b.CMakeArgs {
		if d, ok := cmake.ParseDefinition(arg); ok && switchVariable.MatchString(d.Name) {
			env = append(env, d.Name+"="+d.Value)
		}
	}
	return env
}

var networkVariable = regexp.MustCompile(`(?i)^((https?|all|no)_proxy|SSL_CERT_FILE|GIT_SSL_CAINFO)=`)

// lookup returns a variable's value in env.
func lookup(env []string, name string) (value string) {
	for _, entry := range env {
		if rest, found := strings.CutPrefix(entry, name+"="); found {
			value = rest
		}
	}
	return value
}

// prepend returns an entry that puts those of directories that are absolute in front of a search path of env.
func prepend(env []string, name string, dirs ...string) string {
	dirs = append(slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return !filepath.IsAbs(dir) }), lookup(env, name))
	return name + "=" + strings.Trim(strings.Join(dirs, ":"), ":")
}
