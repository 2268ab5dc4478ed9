package pybuild

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"dagger/kiln/images"
	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/compile/launcher"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/step/workspace"
	"dagger/kiln/internal/sys/proc"
	"dagger/kiln/internal/target/backend"
)

// PyTorch reads these variables from the environment, and the environment overrides CMake's cache.
var switchVariable = regexp.MustCompile(`^((USE|BUILD)_\w+|BLAS|INSTALL_TEST)$`)

// buildEnv is the whole environment of a package's build. Of two entries with one name, the later entry counts.
func (b *builder) buildEnv(p engine.Package) []string {
	env, jobs := b.Environment(p.March), strconv.Itoa(b.Jobs)
	env = slices.Concat(env, p.Env, []string{
		prepend(env, "PATH", b.venv.Bin(""), filepath.Dir(b.Tools.CMake), filepath.Dir(b.Tools.Ninja)),
		prepend(env, "CMAKE_PREFIX_PATH", append([]string{b.torch.prefix}, b.Tools.Prefixes...)...),
		"CMAKE_TOOLCHAIN_FILE=" + b.seed(), "CMAKE_GENERATOR=Ninja",
		"MAX_JOBS=" + jobs, "CMAKE_BUILD_PARALLEL_LEVEL=" + jobs,
		"PYTHONHASHSEED=0", "PYTHONUTF8=1", "PYTHONUNBUFFERED=1", "NO_COLOR=1",
	})
	env = b.withCompilerFlags(env)
	env = append(env, networkEnv(p)...)
	if !p.OwnBuildDir {
		// scikit-build-core's default is a new directory each time, which would keep ccache from hitting.
		env = append(env, "SKBUILD_BUILD_DIR="+b.kernelDir())
	}
	env = b.withLinkerFlags(env, p)
	if b.isBinding() {
		return b.bindingEnv(env)
	}
	env = append(env, b.targetEnv()...)
	for _, arg := range b.CMakeArgs {
		definition, isDefinition := cmake.ParseDefinition(arg)
		if isDefinition && switchVariable.MatchString(definition.Name) {
			env = append(env, definition.Name+"="+definition.Value)
		}
	}
	return env
}

func (b *builder) withCompilerFlags(env []string) []string {
	cflags, cxxflags := b.Settings.Wheels.CFlags.List(), b.Settings.Wheels.CXXFlags.List()
	if b.torch.fromConda {
		// conda-forge's torch includes the headers of other packages, which torch's own wheel bundles.
		cxxflags = append([]string{"-isystem", b.in(condaTorch, "include")}, cxxflags...)
		env = append(env, prepend(env, "CMAKE_PREFIX_PATH", b.in(condaTorch)))
	}
	if len(cflags) > 0 {
		env = append(env, "CFLAGS="+shellquote.Join(cflags...))
	}
	if len(cxxflags) > 0 {
		env = append(env, "CXXFLAGS="+shellquote.Join(cxxflags...))
	}
	return env
}

var networkVariable = regexp.MustCompile(`(?i)^((https?|all|no)_proxy|SSL_CERT_FILE|GIT_SSL_CAINFO)=`)

func networkEnv(p engine.Package) []string {
	if !p.Downloads {
		return workspace.Offline
	}
	return slices.DeleteFunc(os.Environ(), func(entry string) bool { return !networkVariable.MatchString(entry) })
}

func (b *builder) withLinkerFlags(env []string, p engine.Package) []string {
	if p.Torch != nil && b.Spec.Pinned() {
		// A kernel finds libnuma through CONDA_PREFIX. It also names the distribution's library directories, whose
		// glibc must not come before the sysroot's.
		glibc := filepath.Join(b.Tools.Sysroot, "usr", "lib64")
		env = append(env,
			"CONDA_PREFIX="+b.Tools.Addons[0].Prefix, "LDFLAGS=-L"+glibc+" "+proc.Lookup(env, "LDFLAGS"))
	}
	if flags := b.linkerFlags(); flags != "" {
		env = append(env, "LDFLAGS="+strings.TrimSpace(flags+" "+proc.Lookup(env, "LDFLAGS")))
	}
	return env
}

// targetEnv has the variables for the GPU and the platform.
func (b *builder) targetEnv() []string {
	var env []string
	if b.Settings.Has(backend.CUDA) {
		// torch's own FindCUDA looks for headers only in the toolkit's include/, where conda-forge's toolkit has none.
		env = append(env, "CUDA_INC_PATH="+b.cudaTarget())
	}
	if b.Settings.Has(backend.ROCm) {
		hipcc := shellquote.Join(b.Env.Self, launcher.Command, "HIP", b.Tools.HIPCC())
		env = append(env, "ROCM_HOME="+b.Tools.ROCm, "PYTORCH_NVCC="+hipcc)
	}
	if b.Settings.UsesSDK() {
		tag := b.Settings.Platform().WheelTag
		env = append(env,
			"OMP_PREFIX="+b.packages(images.MacOSOpenMP).Prefix,
			"_PYTHON_HOST_PLATFORM="+tag.System+"-"+b.Settings.MacOSVersion+"-"+tag.Processor)
	}
	if b.IsCross() {
		env = append(env, "SDKROOT="+b.sysroot())
	}
	return env
}

// prepend returns an entry that puts directories in front of a search path of env. It skips relative directories.
func prepend(env []string, name string, dirs ...string) string {
	dirs = slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return !filepath.IsAbs(dir) })
	dirs = append(dirs, proc.Lookup(env, name))
	return name + "=" + strings.Trim(strings.Join(dirs, ":"), ":")
}
