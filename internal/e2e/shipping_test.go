package e2e

import (
	"debug/macho"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

// listSource returns what gdb lists of a function. debugDir is where gdb looks for separate debug information.
func listSource(t *testing.T, source, debugDir, binary, function string) string {
	t.Helper()
	out, _ := cmd("gdb", "-nx", "-batch", "-iex", "set debug-file-directory "+debugDir,
		"-ex", "list "+function, binary).
		in(source).exec(t).CombinedOutput() // gdb fails if it finds no symbols
	return string(out)
}

func TestHeavyGDBFindsSplitDebugInformationByBuildID(t *testing.T) {
	t.Parallel()
	source := smallLlama(t)
	for binary, flags := range map[string][]string{
		"lib/libllama.so":   {"--shared"},
		"lib/liball.so":     {"--single-library", "all"},
		"bin/llama-cli":     {"--libc", "musl", "--programs", "llama-cli"},
		"bin/llama-cli.exe": {"--platform", "windows/amd64", "--programs", "llama-cli"},
	} {
		tree, _ := kiln("build-llama", "--source", source, "--debug-info", "split").withArgs(flags...).build(t)
		checkTree(t, tree)
		path := filepath.Join(tree, binary)
		const line = "float llama_square(float x) {"
		assert.Contains(t, listSource(t, source, filepath.Join(tree, "lib", "debug"), path, "llama_square"),
			line, binary)
		assert.NotContains(t, listSource(t, source, t.TempDir(), path, "llama_square"), line, binary)
	}
}

func TestHeavySplitDebugInformationForMacsMatchesByUUID(t *testing.T) {
	t.Parallel()
	source := smallLlama(t)
	tree, _ := kiln("build-llama", "--source", source, "--debug-info", "split", "--platform", "darwin/universal",
		"--programs", "llama-cli", "--single-library", "all").build(t)
	checkTree(t, tree)
	dump := macToolchain("darwin/universal").withArgs("llvm-dwarfdump")
	uuids := func(path string) []string {
		return regexp.MustCompile(`UUID: \S+`).FindAllString(dump.withArgs("--uuid", path).run(t), -1)
	}
	for _, name := range []string{"bin/llama-cli", "lib/liball.dylib"} {
		path, bundle := filepath.Join(tree, name), filepath.Join(tree, "lib", "debug", filepath.Base(name)+".dSYM")
		assert.Len(t, uuids(path), 2)
		assert.ElementsMatch(t, uuids(path), uuids(bundle))
		assert.Contains(t, dump.withArgs("--name", "llama_square", bundle).run(t), "src/llama.cpp")

		half := filepath.Join(t.TempDir(), "half")
		macToolchain("darwin/universal").withArgs("lipo", "-thin", "arm64", path, "-output", half).run(t)
		readMachO(t, half) // checks the signature
		file, err := macho.Open(half)
		require.NoError(t, err)
		for _, symbol := range file.Symtab.Syms {
			const debugBits = 0xe0
			assert.Zero(t, symbol.Type&debugBits, symbol.Name)
		}
		require.NoError(t, file.Close())
	}
}

func TestHeavyTwoSuffixedTreesShareADirectoryAndAProcess(t *testing.T) {
	t.Parallel()
	installed := t.TempDir()
	for count, source := range otherGGMLs(t) {
		suffix := map[string]string{"11": "one", "22": "Two-2"}[count]
		tree, _ := kiln("build-llama", "--source", source, "--shared", "--lib-suffix", suffix).build(t)
		consumer{tree: tree}.expect(t, count+" back ends", testdata("consumers", "llama.c"), "llama")
		cmd("cp", "-P", "--no-clobber", "-t", installed).withArgs(glob(t, tree, "lib/*.so*")...).run(t)
	}
	// With RTLD_GLOBAL, the second library would bind to the first tree's ggml if the symbols had no versions.
	out := newVenv(t, installLocked(t, "python3.12")).run(`import ctypes
libraries = [ctypes.CDLL(f"./libllama-{name}.so", ctypes.RTLD_GLOBAL) for name in ("one", "two-2")]
print([library.llama_backend_count() for library in libraries])`).in(installed).run(t)
	assert.Equal(t, "[11, 22]\n", out)
}

func TestHeavyRuntimePackageRunsAndIsVerified(t *testing.T) {
	t.Parallel()
	source, dir := smallLlama(t), t.TempDir()
	tree, _ := kiln("build-llama", "--source", source, "--programs", "llama-cli", "--debug-info", "split").build(t)
	pack := kiln("package", tree, "--runtime-only", "--version", "1", "--label", "cpu", "-o", ".").in(dir)
	pack.run(t)
	const top = "llama.cpp-1-cpu-runtime"
	cmd("tar", "-xf", top+".tar.gz").in(dir).run(t)
	unpacked := filepath.Join(dir, top)
	for _, name := range testkit.List(t, unpacked) {
		assert.Regexp(t, `^(bin/llama-cli|lib/runtime/.*|share/(licenses|kiln)/.*)$`, name)
	}
	assert.FileExists(t, filepath.Join(unpacked, "share", "licenses", "llama.cpp", "LICENSE"))
	assert.Contains(t, cmd(filepath.Join(unpacked, "bin", "llama-cli")).run(t), "1 back ends")
	cmd("tar", "-xf", "llama.cpp-1-cpu-debug.tar.gz").in(dir).run(t)
	assert.Contains(t, kiln("verify", unpacked, "--run").run(t), "only what programs need at run time")
	assert.Contains(t, kiln("reproduce", unpacked, "--source", source).run(t), "identical")

	appendTo(t, unpacked, "share/licenses/llama.cpp/LICENSE", "edited")
	cmd("tar", "-czf", top+".tar.gz", top).in(dir).run(t)
	assert.Contains(t, kiln("verify", top+".tar.gz").in(dir).fail(t), "share/licenses/llama.cpp/LICENSE differs")
	assert.Contains(t, pack.fail(t), "exists, with other content")
	assert.Contains(t, pack.withArgs("--force", tree).fail(t), "pack it with a --label of its own")
	kiln("verify", top+".tar.gz").in(dir).run(t)
	appendTo(t, tree, "include/llama.h", "// edited")
	assert.Contains(t, pack.fail(t), "it fails its audit, so it is not packed")
}

func TestHeavyAWheelsTagPromisesNoMoreThanTheTreeKeeps(t *testing.T) {
	t.Parallel()
	wheel := func(flags ...string) command {
		tree, _ := kiln("build-ggml", "--source", smallGGML()).withArgs(flags...).build(t)
		return kiln("package", tree, "--format", "wheel", "--version", "1", "-o", t.TempDir())
	}
	system := wheel("--shared", "--toolchain", "system")
	assert.Regexp(t, `PyPI would refuse.*linux_x86_64.*use the locked toolchain`, system.fail(t))
	assert.Contains(t, system.withArgs("--private-index").run(t), "-none-linux_x86_64.whl")
	assert.Contains(t, wheel("--shared", "--platform", "darwin/arm64", "--macos-version", "15.4").run(t),
		"-none-macosx_26_0_arm64.whl")
	assert.Contains(t, wheel("--shared", "--libc", "musl").run(t), "-none-musllinux_1_2_x86_64.whl")
	assert.Regexp(t, `(?s)no tag for macOS 13.3.*-none-macosx_14_0_universal2.whl`,
		wheel("--shared", "--platform", "darwin/universal").run(t))
	assert.Contains(t, wheel().fail(t), "Python can use nothing of this tree")
	assert.Contains(t, wheel("--shared", "--waive", "floor").fail(t), "the audit has proved no platform tag")

	single := wheel("--single-library", "all", "--no-openmp")
	single.run(t)
	renamed := filepath.Join(t.TempDir(), "ggml_libs-1-py3-none-manylinux_2_17_x86_64.whl")
	require.NoError(t, os.Rename(glob(t, single.output(), "*.whl")[0], renamed))
	assert.Contains(t, kiln("verify", renamed).fail(t), "manylinux_2_28_x86_64.whl by its own metadata")
}
