package e2e

import (
	"debug/pe"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/output/manifest"
)

var (
	forWindows       = []string{"--platform", "windows/amd64"}
	windowsOptions   = []string{"-DCMAKE_SYSTEM_NAME=Windows"}
	windowsToolchain = func() command { return kiln("toolchain", "--platform", "windows/amd64", "--") }
)

// windowsConsumer links with kiln's own toolchain. Its programs find the tree's DLLs through PATH.
func windowsConsumer(t testing.TB, tree string) consumer {
	return consumer{
		tree: tree, cc: "x86_64-w64-windows-gnu-clang", cxx: "x86_64-w64-windows-gnu-clang++", suffix: ".exe",
		options: windowsOptions, wrapper: windowsToolchain(), emulator: wine(t, "WINEPATH="+filepath.Join(tree, "bin")),
	}
}

// importedDLLs reads the imports with debug/pe, and not with kiln's own reader.
func importedDLLs(t *testing.T, path string) []string {
	t.Helper()
	file, err := pe.Open(path)
	require.NoError(t, err)
	defer file.Close()
	assert.Zero(t, file.TimeDateStamp, path)
	symbols, err := file.ImportedSymbols()
	require.NoError(t, err)
	var dlls binary.Set
	for _, symbol := range symbols {
		_, dll, _ := strings.Cut(symbol, ":")
		dlls.Add(strings.ToLower(dll))
	}
	return dlls
}

func checkWindowsStack(t *testing.T, cmakeArgs string, flags ...string) string {
	t.Helper()
	tree := roughStack(t, "windows/amd64", cmakeArgs, flags...)
	assert.Equal(t, &manifest.Minimum{Windows: "10"}, readManifest(t, tree).Minimum)
	own := testkit.List(t, filepath.Join(tree, "bin"))
	for _, name := range own {
		for _, dll := range importedDLLs(t, filepath.Join(tree, "bin", name)) {
			if !slices.Contains(own, dll) {
				assert.Regexp(t, `^(api-ms-win-crt-.*|kernel32|advapi32|ws2_32|user32|ole32)\.dll$`, dll, name)
			}
		}
	}
	checkRoughPrograms(t, consumer{tree: tree, suffix: ".exe", emulator: wine(t)})
	windowsConsumer(t, tree).expect(t, roughAnswer, testdata("consumers", "rough-stack.cpp"), roughLibraries...)
	checkThreads(t, windowsConsumer(t, tree))
	return tree
}

// configureWithMSVC configures a project with clang-cl and lld-link.
func configureWithMSVC(tree, build string) command {
	return windowsToolchain().withArgs("cmake", "-S", testdata("consumers", "msvc"), "-B", build, "-G", "Ninja",
		"-DCMAKE_SYSTEM_NAME=Windows", "-DCMAKE_C_COMPILER=clang-cl", "-DCMAKE_LINKER=lld-link",
		"-DCMAKE_RC_COMPILER=llvm-rc", "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_C_STANDARD_LIBRARIES=",
		"-DCMAKE_C_FLAGS=--no-default-config", // conda-forge's configuration is for Linux
		"-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY", "-DCMAKE_PREFIX_PATH="+tree)
}

func TestHeavyWindowsStaticStackRunsUnderWine(t *testing.T) {
	t.Parallel()
	tree := checkWindowsStack(t, unoptimized, "--single-library", "engines")
	assert.FileExists(t, filepath.Join(tree, "share", "licenses", "libc++", "LICENSE.TXT"))
	assert.Contains(t, configureWithMSVC(tree, t.TempDir()).fail(t), "These static libraries are for MinGW")

	// A C compiler adds no C++ library, so this link needs the tree's own.
	c := withMinGW(windowsConsumer(t, tree))
	c.expect(t, "square 9, 1 back ends", testdata("consumers", "llama.c"), "llama")
	exe := filepath.Join(t.TempDir(), "single.exe")
	cmd("x86_64-w64-mingw32-gcc", testdata("consumers", "llama.c"), "-I", filepath.Join(tree, "include"),
		"-L", filepath.Join(tree, "lib"), "-lengines", "-o", exe).run(t)
	assert.Contains(t, c.run(t, exe), "square 9, 1 back ends")
}

func TestHeavyWindowsDLLsRunUnderWineAndLinkWithMSVCAndMinGW(t *testing.T) {
	t.Parallel()
	tree := checkWindowsStack(t, unoptimized, "--shared")
	dlls, err := filepath.Glob(filepath.Join(tree, "bin", "*.dll"))
	require.NoError(t, err)
	var names []string
	for _, dll := range dlls {
		names = append(names, strings.TrimSuffix(filepath.Base(dll), ".dll"))
	}
	assert.ElementsMatch(t,
		[]string{"ggml", "ggml-base", "ggml-cpu", "llama", "mtmd", "stable-diffusion", "whisper"}, names)
	assert.FileExists(t, filepath.Join(tree, "lib", "libllama-common.a"))
	exports := windowsToolchain().
		withArgs("llvm-readobj", "--coff-exports", filepath.Join(tree, "bin", "llama.dll")).run(t)
	assert.Equal(t, 5, countMatches(`Name: llama_`, exports))
	assert.Equal(t, 5, countMatches(`Name: `, exports))

	mingw := windowsConsumer(t, tree)
	mingw.wrapper, mingw.cc = command{}, "/usr/bin/x86_64-w64-mingw32-gcc"
	mingw.expect(t, "square 9, 1 back ends", testdata("consumers", "llama.c"), "llama")

	build := t.TempDir()
	assert.Contains(t, configureWithMSVC(tree, build).run(t), "with MSVC-like command-line")
	assert.NotContains(t, windowsToolchain().withArgs("cmake", "--build", build).run(t), "warning")
	var exit *exec.ExitError
	require.ErrorAs(t, cmd(mingw.emulator...).withArgs(filepath.Join(build, "consumer.exe")).exec(t).Run(), &exit)
	assert.Equal(t, 42, exit.ExitCode())
	assert.Contains(t, kiln("verify", tree, "--run").run(t), "linked and not run")
	checkWheelInPythonForWindows(t, tree)
}

func TestHeavyWindowsBuildIsReproduced(t *testing.T) {
	t.Parallel()
	source := smallLlama(t)
	tree, _ := kiln("build-llama", "--source", source, "--programs", "llama-cli").withArgs(forWindows...).build(t)
	assert.Contains(t, kiln("reproduce", tree, "--source", source, "--no-cache").run(t), "identical")
}

func TestHeavyAuditReadsPEAndCOFF(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	source := smallLlama(t)
	appendTo(t, source, "src/llama.cpp", `extern "C" { const char * llama_where = WHERE; }
		extern "C" void llama_wide() { asm volatile("vaddps %zmm0, %zmm0, %zmm0"); }`)
	appendTo(t, source, "src/CMakeLists.txt", `target_compile_definitions(llama PRIVATE WHERE="${CMAKE_BINARY_DIR}")
		target_link_options(llama PUBLIC LINKER:--insert-timestamp LINKER:-u,__imp_timeGetTime LINKER:-u,__imp_glFlush
		  LINKER:--subsystem,console:11.0)
		target_link_libraries(llama PUBLIC winmm opengl32)`)
	// The names differ only in case.
	testkit.Write(t, source, map[string]string{"licenses/LICENSE-a": "a", "licenses/license-A": "a"})
	log := kiln("build-llama", "--source", source, "--programs", "llama-cli", "-o", t.TempDir()).
		withArgs(forWindows...).fail(t)
	for _, finding := range []string{
		"LICENSE-a and share/licenses/llama.cpp/license-A have the same name on Windows",
		"lib/libllama.a has AVX-512 instructions", "bin/llama-cli.exe has AVX-512 instructions",
		"bin/llama-cli.exe needs version 11.0 of Windows", "bin/llama-cli.exe needs OPENGL32.dll",
		"lib/libllama.a holds the build path", "bin/llama-cli.exe holds the timestamp 1980-01-01",
	} {
		assert.Contains(t, log, finding)
	}
	assert.NotContains(t, log, "needs WINMM.dll")
}

func TestHeavyAuditRefusesADLLThatExportsTheRuntime(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	source := overlay(t, "ggml-small")
	appendTo(t, source, "src/ggml-backend-reg.cpp", `#include <vector>
		std::vector<long> grown;
		void grow() { grown.resize(grown.size() + 9); }`)
	log := kiln("build-ggml", "--source", source, "--shared", "-o", t.TempDir(), "--cmake-args",
		"-DCMAKE_C_VISIBILITY_PRESET=default -DCMAKE_CXX_VISIBILITY_PRESET=default").withArgs(forWindows...).fail(t)
	assert.Regexp(t, `bin/ggml.dll exports _ZNSt\w+, which belongs to the C or C\+\+ runtime`, log)
}

func TestHeavyDamagedFilesForWindowsAreRefusedAndNeverCrashTheReader(t *testing.T) {
	t.Parallel()
	tree, _ := kiln("build-ggml", "--source", smallGGML(), "--single-library", "all").withArgs(forWindows...).build(t)
	dir := testkit.Write(t, t.TempDir(), map[string]string{"bin/keep": "", "lib/keep": ""})
	testkit.Property(t, func(r *rapid.T) {
		name := rapid.SampledFrom([]string{"bin/all.dll", "lib/all.lib", "lib/libggml-base.a"}).Draw(r, "name")
		data := []byte(testkit.Read(t, tree, name))
		read := func(data []byte) error {
			require.NoError(r, os.WriteFile(filepath.Join(dir, name), data, 0o644))
			_, err := binary.Read(t.Context(), dir, name, true)
			return err
		}
		require.NoError(r, read(data))
		// A PE file ends in padding, which nothing reads.
		require.Error(r, read(data[:rapid.IntRange(0, len(data)-512).Draw(r, "length")]))
		data[rapid.IntRange(0, len(data)-1).Draw(r, "offset")] = rapid.Byte().Draw(r, "value")
		if err := read(data); err != nil {
			require.NotContains(r, err.Error(), "runtime error")
		}
	})
}

// clang switches to the big format for an object with more than 65,279 sections.
func TestHeavyBigCOFFObjectsAreRead(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	dir := testkit.Write(t, t.TempDir(), map[string]string{"big.s": `
		.macro inline
		.section .text$f\@,"xr",discard,inline\@
		.globl inline\@
		inline\@: ret
		.endm
		.rept 66000
		inline
		.endr
		.section .text$last,"xr"
		.globl last
		last: vaddps %zmm0, %zmm0, %zmm0
	`})
	windowsToolchain().withArgs("sh", "-c", "$CC -c big.s && llvm-ar rc libbig.a big.o").in(dir).run(t)
	strong, err := binary.StrongCOFFSymbols(filepath.Join(dir, "libbig.a"))
	require.NoError(t, err)
	assert.Equal(t, []string{"last"}, strong)
	found, err := binary.Read(t.Context(), dir, "libbig.a", true)
	require.NoError(t, err)
	assert.Equal(t, binary.Set{binary.AVX512}, found[0].Extensions)
}
