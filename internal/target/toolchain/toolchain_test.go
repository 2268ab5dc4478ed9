package toolchain

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/images"
	"dagger/kiln/internal/sys/cache"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/target/platform"
)

func locate(t *testing.T, spec Spec) Tools {
	t.Helper()
	tools, err := spec.Locate(t.Context(), cache.Dir(t.TempDir()))
	require.NoError(t, err)
	return tools
}

func writeScript(t *testing.T, path, script string) {
	t.Helper()
	require.NoError(t, files.Create(path, strings.NewReader("#!/bin/sh\n"+script), 0o755))
}

func TestLockedToolchainIgnoresTheUsersEnvironment(t *testing.T) {
	t.Setenv("CPATH", "/home/me/include")
	tools := locate(t, Spec{Name: images.CUDA12.Name, CUDA: true, Addons: []string{images.OpenBLAS.Name}})
	blas := tools.Addons[0].Prefix
	assert.Equal(t, tools.Prefix+"/bin/x86_64-conda-linux-gnu-g++", tools.CXX)
	assert.Equal(t, []string{tools.Prefix, tools.Sysroot, blas}, tools.Roots)
	assert.Subset(t, tools.CompilerEnv(), []string{"CUDAHOSTCXX=" + tools.CXX, "LDFLAGS=-L" + blas + "/lib"})
	assert.NotContains(t, strings.Join(tools.SearchEnv, " "), "/home/me")
	assert.Empty(t, tools.UnlockedIncludes())
	assert.Len(t, tools.Missing(), 2)
}

func TestCrossToolchainKeepsBuilderAndTargetApart(t *testing.T) {
	addons := []string{images.Arm64OpenSSL.Name, images.BuilderGCC.Name}
	tools := locate(t, Spec{Name: images.Arm64.Name, Addons: addons})
	targetLibraries := tools.Addons[0].Prefix
	builder := tools.Addons[1].Prefix
	assert.Equal(t, []string{tools.Sysroot, targetLibraries}, tools.Roots)
	assert.Equal(t, tools.Prefix+"/bin:"+builder+"/builder", tools.Path())
	assert.Contains(t, tools.CompilerEnv(), "CC_FOR_BUILD="+builder+"/builder/gcc")
}

func TestMacOSHeadersArePartOfTheCompilersIdentity(t *testing.T) {
	withSDK := Spec{Name: images.Clang.Name, MacOSVersion: "14.0"}
	withoutSDK := withSDK
	withoutSDK.Addons = []string{images.MacOSLibCXX.Name, images.MacOSHeaders.Name}
	assert.False(t, withSDK.Hermetic())
	assert.True(t, withoutSDK.Hermetic())
	assert.NotEqual(t, locate(t, withSDK).CompilerID(), locate(t, withoutSDK).CompilerID())
	assert.Subset(t, locate(t, withSDK).CompilerEnv(), []string{"MACOS_LIBC=", "MACOSX_DEPLOYMENT_TARGET=14.0"})
}

func TestRecordedLockReplacesTheBuiltinLock(t *testing.T) {
	recorded := images.CPU.Lock()
	recorded.Packages = recorded.Packages[:1]
	tools := locate(t, Spec{Name: images.CPU.Name, Recorded: []images.Lock{recorded}})
	assert.Equal(t, recorded, *tools.Lock)
	assert.Equal(t, recorded.ID(), filepath.Base(tools.Prefix))

	_, err := Find(cache.Dir(t.TempDir()), "unknown")
	assert.EqualError(t, err, `there is no toolchain "unknown"`)
}

func TestSystemToolchainReportsEverythingThatIsMissing(t *testing.T) {
	empty := t.TempDir()
	t.Setenv("PATH", empty)
	spec := Spec{Name: System, CUDA: true, ROCm: true, ROCmPath: empty, MPIPath: empty}
	_, err := spec.Locate(t.Context(), cache.Dir(t.TempDir()))
	for _, missing := range []string{"c++ is not", "ninja is not", "nvcc is not", "no ROCm in", "no MPI in"} {
		assert.ErrorContains(t, err, missing)
	}
}

func TestSystemROCmIsFoundThroughLinks(t *testing.T) {
	bin := t.TempDir()
	for _, program := range []string{"cc", "c++", "cmake", "ninja", "ccache"} {
		writeScript(t, filepath.Join(bin, program), "")
	}
	rocm, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	writeScript(t, rocm+"/bin/hipconfig", `if [ "$1" = --version ]; then echo 7.2; else echo /llvm/bin; fi`)
	require.NoError(t, files.Symlink(rocm+"/bin/hipconfig", bin+"/hipconfig"))
	t.Setenv("PATH", bin)

	tools := locate(t, Spec{Name: System, ROCm: true})
	assert.Equal(t, "7.2", tools.HIPVersion)
	assert.Subset(t, tools.CompilerEnv(), []string{"HIPCXX=/llvm/bin/clang++", "ROCM_PATH=" + rocm})
	assert.Equal(t, []string{rocm + "/include"}, tools.UnlockedIncludes())
}

func TestFingerprintChangesWithTheCompilerBehindAWrapper(t *testing.T) {
	t.Setenv("CMAKE_PREFIX_PATH", "/prefix")
	dir := t.TempDir()
	backend := filepath.Join(dir, "cc1")
	tools := Tools{CC: filepath.Join(dir, "cc")}
	writeScript(t, backend, "# first build")
	writeScript(t, tools.CC, `case $1 in
		-###) echo ' "`+backend+`" -quiet' ;;
		-v) printf '#include <...> search starts here:\n /sdk/lib/../include\nEnd of search list.\n' ;;
	esac`)
	before, err := tools.Fingerprint(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{"/prefix/include", "/sdk/include"}, before.Includes)

	require.NoError(t, files.Replace(backend, []byte("#!/bin/sh\n# second build")))
	require.NoError(t, os.Chmod(backend, 0o755))
	after, err := tools.Fingerprint(t.Context())
	require.NoError(t, err)
	assert.NotEqual(t, before.Text, after.Text)
}

func TestEachClangForMacOSHasTheRuntimeOfItsPlatforms(t *testing.T) {
	for _, pair := range Pairs {
		assert.Subset(t, describe(pair.Compilers).AppleArchs, pair.Platform.AppleArchs, pair.Platform.Name)
	}
	assert.Equal(t, platform.DarwinUniversal.AppleArchs, images.ClangUniversal.AppleArchs)
}

func TestShellToolsAreOnlyOnThePathAndLeaveCCToACrossToolchain(t *testing.T) {
	native := locate(t, Spec{Name: images.CPU.Name, Addons: []string{images.ShellTools.Name}})
	shell := native.Addons[0].Prefix
	assert.Equal(t, native.Prefix+"/bin:"+shell+"/bin:"+shell+"/compilers", native.Path())
	assert.NotContains(t, strings.Join(native.CompilerEnv(), " "), shell)

	cross := locate(t, Spec{Name: images.Arm64.Name, Addons: []string{images.BuilderGCC.Name, images.ShellTools.Name}})
	assert.True(t, strings.HasSuffix(cross.Path(), "/builder:"+cross.Addons[1].Prefix+"/bin"), cross.Path())
}
