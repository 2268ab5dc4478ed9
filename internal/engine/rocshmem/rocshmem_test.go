package rocshmem

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/proc"
)

func output(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), args[0], args[1:]...).CombinedOutput()
	require.NoError(t, err, "%s", out)
	return string(out)
}

// hostOnly replaces the top of the fixture with the part that needs no HIP compiler.
const hostOnly = `cmake_minimum_required(VERSION 3.20)
foreach(name USE_IPC USE_RO USE_GDA GDA_MLX5 GDA_BNXT GDA_IONIC USE_SDMA BUILD_EXAMPLES)
  option(${name} "" OFF)
endforeach()
project(rocshmem CXX)
include(cmake/Dependencies.cmake)
set(ROCSHMEM_OFFLOAD_TARGETS gfx950)
configure_file(cmake/rocshmem_config.h.in include/rocshmem/rocshmem_config.h)
include(cmake/DeviceBitcode.cmake)
include(tests/functional_tests/CMakeDeviceBitcodeTester.cmake)

add_library(rocshmem INTERFACE)
target_link_libraries(rocshmem INTERFACE $<$<BOOL:${USE_SDMA}>:hsakmt::hsakmt>)
add_subdirectory(host)
`

// hostBuild is a build of hostOnly with the recipe's prelude and options.
type hostBuild struct {
	cmake.Build
	rocm     string
	settings spec.Settings
}

// newHostBuild copies a ROCm, so that the test can damage it.
func newHostBuild(t *testing.T, rocm string) hostBuild {
	t.Helper()
	dir := t.TempDir()
	b := hostBuild{rocm: filepath.Join(dir, "my rocm")}
	b.settings.GPUArchs = []string{"gfx950:xnack-"}
	output(t, "cp", "-a", rocm, b.rocm)
	ninja, err := exec.LookPath("ninja")
	require.NoError(t, err)
	b.Build = cmake.Build{
		CMake: "cmake", Ninja: ninja, Env: os.Environ(), Prelude: Engine.Prelude,
		Source: filepath.Join(dir, "src"), Dir: filepath.Join(dir, "build"),
		Options: append(Engine.Options(b.settings, source.Origin{}), "-DCMAKE_BUILD_WITH_INSTALL_RPATH=ON",
			"-DROCM_PATH="+b.rocm, "-DKILN_LLVM_FOLDER="+filepath.Join(b.rocm, "lib/llvm/bin")),
	}
	require.NoError(t, os.CopyFS(b.Source, os.DirFS("../../../testdata/rocshmem/projects/rocshmem")))
	testkit.Write(t, b.Source, map[string]string{
		"CMakeLists.txt": hostOnly,
		"host/main.cpp":  "#include <hsakmt/hsakmt.h>\nint main() { return hsaKmtOpenKFD(); }\n",
		"host/CMakeLists.txt": `project(host CXX)
add_executable(host main.cpp)
target_link_libraries(host PRIVATE rocshmem)
include(more.cmake OPTIONAL)`,
	})
	return b
}

func (b hostBuild) configure(t *testing.T, options ...string) error {
	b.UserOptions = options
	project, err := b.Configure(t.Context(), proc.NewLog(io.Discard, "rocshmem"))
	if err != nil {
		return err
	}
	return Engine.Configured(project, b.Dir, b.settings)
}

// run links the program and returns what it prints.
func (b hostBuild) run(t *testing.T) string {
	t.Helper()
	require.NoError(t, b.configure(t))
	output(t, b.CompileCommand([]string{"host"}, 1).Args...)
	return output(t, filepath.Join(b.Dir, "host", "host"))
}

func (b hostBuild) remove(t *testing.T, paths ...string) {
	t.Helper()
	for _, path := range paths {
		require.NoError(t, os.RemoveAll(filepath.Join(b.rocm, path)))
	}
}

func TestROCSHMEMPrelude(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs CMake, Ninja and a C++ compiler")
	}
	rocm, build := t.TempDir(), t.TempDir()
	output(t, "cmake", "-GNinja", "-S", "../../../testdata/hsakmt", "-B", build, "-DCMAKE_INSTALL_PREFIX="+rocm)
	output(t, "cmake", "--build", build, "--target", "install")
	// These are only looked for: the slow tests compile the device code.
	require.NoError(t, os.MkdirAll(filepath.Join(rocm, "lib/llvm/bin"), 0o755))
	for _, tool := range []string{"clang++", "llvm-link", "opt", "ld.lld"} {
		require.NoError(t, os.Symlink("/bin/false", filepath.Join(rocm, "lib/llvm/bin", tool)))
	}
	const answer = "hsakmt sees drm 1, 8 devices, 3 nodes\n"
	const targets = "lib/cmake/hsakmt/hsakmtTargets.cmake"

	t.Run("links hsakmt as ROCm 7.14.0 has it", func(t *testing.T) {
		b := newHostBuild(t, rocm)
		assert.Regexp(t, `-L/__w/.*;/usr/lib64/libc.so;`, testkit.Read(t, b.rocm, targets))
		assert.Equal(t, answer, b.run(t))
	})

	t.Run("defines numa::numa where ROCm has no package for it", func(t *testing.T) {
		b := newHostBuild(t, rocm)
		b.remove(t, "lib/rocm_sysdeps/lib/cmake")
		assert.Equal(t, answer, b.run(t))
	})

	t.Run("repairs any imported target", func(t *testing.T) {
		b := newHostBuild(t, rocm)
		testkit.Write(t, b.Source, map[string]string{
			"host/main.cpp": `#include <numa.h>
#include <cstdio>
extern "C" int drmAvailable();
int main() { std::printf("%d %d", numa_num_possible_nodes(), drmAvailable()); }`,
			"host/more.cmake": `
add_library(inner SHARED IMPORTED)
set_target_properties(inner PROPERTIES
  IMPORTED_CONFIGURATIONS RELEASE IMPORTED_LOCATION_RELEASE /gone/stage/lib/rocm_sysdeps/lib/libnuma.so)
add_library(outer INTERFACE IMPORTED)
set_target_properties(outer PROPERTIES
  INTERFACE_INCLUDE_DIRECTORIES "/gone/stage/lib/rocm_sysdeps/include;/gone/headers"
  INTERFACE_COMPILE_OPTIONS "-isystem;/gone/headers"
  INTERFACE_LINK_DIRECTORIES /gone/stage/lib/rocm_sysdeps/lib/pkgconfig/..
  INTERFACE_LINK_LIBRARIES "inner;$<LINK_ONLY:/gone/libdrm.so.2>;/gone/lib64/libm.so;$<$<BOOL:1>:m;dl>")
set_property(TARGET outer APPEND PROPERTY INTERFACE_LINK_LIBRARIES -Wl,-rpath,/gone/stage/lib)
set_property(TARGET host PROPERTY LINK_LIBRARIES outer)`,
		})
		assert.Equal(t, "3 1", b.run(t))
		assert.NotContains(t, testkit.Read(t, b.Dir, "host", "host"), "/gone/")
	})

	for name, c := range map[string]struct {
		remove, options []string
		// The build must be refused with want, and must pass with the options in remedy, which want names.
		want, remedy string
	}{
		"no hsakmt": {remove: []string{"lib/cmake"}, want: "SDMA needs the hsakmt package", remedy: "-DUSE_SDMA=OFF"},
		"no llvm-link": {
			remove: []string{"lib/llvm/bin/llvm-link"}, want: "dropped its device bitcode", remedy: "-DLLVM_LINK=OFF",
		},
		"no opt": {remove: []string{"lib/llvm/bin/opt"}, want: "dropped the code objects", remedy: "-DLLVM_LLD=OFF"},
		"no MPI": {options: []string{"-DBUILD_EXAMPLES=ON"}, want: "dropped BUILD_EXAMPLES, which needs MPI"},
		"no libnuma": {
			remove: []string{"lib/rocm_sysdeps/lib/cmake"}, options: []string{"-DKILN_NUMA_LIBRARY=OFF"},
			want: "SDMA needs libnuma", remedy: "-DUSE_SDMA=OFF",
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newHostBuild(t, rocm)
			b.remove(t, c.remove...)
			err := b.configure(t, c.options...)
			require.Error(t, err)
			// CMake wraps its messages.
			words := strings.Fields(err.Error()[strings.LastIndex(err.Error(), "\nerror: ")+1:])
			assert.Contains(t, strings.Join(words, " "), c.want)
			if c.remedy != "" {
				assert.Contains(t, words, c.remedy)
				assert.NoError(t, b.configure(t, c.remedy))
			}
		})
	}

	t.Run("a library that hsakmt links is missing", func(t *testing.T) {
		b := newHostBuild(t, rocm)
		text := strings.Replace(testkit.Read(t, b.rocm, targets), "-ldrm_amdgpu", "-ldrm_absent", 1)
		testkit.Write(t, b.rocm, map[string]string{targets: text})
		assert.ErrorContains(t, b.configure(t), "hsakmt::hsakmt links libdrm_absent")
	})

	t.Run("an option that kiln does not know is dropped", func(t *testing.T) {
		b := newHostBuild(t, rocm)
		more := "option(USE_FABRIC \"\" ON)\nset(USE_FABRIC OFF)\n"
		testkit.Write(t, b.Source, map[string]string{"CMakeLists.txt": hostOnly + more})
		require.ErrorContains(t, b.configure(t), "dropped USE_FABRIC")
		assert.NoError(t, b.configure(t, "-DUSE_FABRIC=OFF"))
	})
}
