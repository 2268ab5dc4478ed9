package e2e

import (
	"bytes"
	"crypto/sha256"
	"debug/macho"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

// macConsumer links with kiln's own toolchain, because the distribution has no toolchain for macOS.
func macConsumer(tree string, flags ...string) consumer {
	return consumer{
		tree: tree, cc: "macos-cc", cxx: "macos-c++", options: []string{"-DCMAKE_SYSTEM_NAME=Darwin"},
		wrapper: kiln(slices.Concat([]string{"toolchain", "--platform", "darwin/arm64"}, flags, []string{"--"})...),
	}
}

// machO holds the load commands that macOS reads before it loads a binary.
type machO struct {
	minimum, id   string
	needs, rpaths []string
}

// readMachO fails the test unless the file is for arm64 and has a valid ad-hoc signature.
func readMachO(t *testing.T, path string) machO {
	t.Helper()
	const idDylib, codeSignature, buildVersion = 0xd, 0x1d, 0x32
	data := []byte(testkit.Read(t, path))
	file, err := macho.NewFile(bytes.NewReader(data))
	require.NoError(t, err)
	require.Equal(t, macho.CpuArm64, file.Cpu)
	var m machO
	var signature uint32
	m.needs, err = file.ImportedLibraries()
	require.NoError(t, err)
	unique := slices.Compact(slices.Sorted(slices.Values(m.needs)))
	assert.ElementsMatch(t, unique, m.needs, "macOS refuses a repeated library")
	for _, load := range file.Loads {
		word := func(i int) uint32 { return file.ByteOrder.Uint32(load.Raw()[4*i:]) }
		switch word(0) {
		case uint32(macho.LoadCmdRpath):
			m.rpaths = append(m.rpaths, load.(*macho.Rpath).Path)
		case uint32(macho.LoadCmdSymtab):
			assert.Zero(t, word(4)%8, "macOS 27 refuses the misaligned string table of %s", path)
		case idDylib:
			m.id = string(bytes.TrimRight(load.Raw()[word(2):], "\x00"))
		case buildVersion:
			m.minimum = fmt.Sprintf("%d.%d", word(3)>>16, word(3)>>8&0xff)
		case codeSignature:
			signature = word(2)
		}
	}
	require.NotZero(t, signature, "%s is not signed", path)
	checkSignature(t, data[:signature], data[signature:])
	return m
}

func checkSignature(t *testing.T, signed, blob []byte) {
	t.Helper()
	word := binary.BigEndian.Uint32
	directory := blob[word(blob[16:]):]
	require.EqualValues(t, 0xfade0c02, word(directory))
	assert.NotZero(t, word(directory[12:])&2, "ad hoc")
	require.EqualValues(t, len(signed), word(directory[32:]))
	hashes := directory[word(directory[16:]):]
	for page := range slices.Chunk(signed, 1<<directory[39]) {
		require.Equal(t, sha256.Sum256(page), [sha256.Size]byte(hashes))
		hashes = hashes[sha256.Size:]
	}
}

// linkMachO builds a program through pkg-config and through CMake, and returns the load commands of both binaries.
func (c consumer) linkMachO(t *testing.T, source string, libraries ...string) []machO {
	t.Helper()
	return []machO{
		readMachO(t, c.viaPkgConfig(t, source, libraries...)),
		readMachO(t, c.viaCMake(t, source, libraries...)),
	}
}

func TestHeavyMacOSStackLinksIntoOneProgram(t *testing.T) {
	t.Parallel()
	tree, log := kiln(append(stackFlags(t, smallGGML(), "883"), "--platform", "macos/aarch64")...).build(t)
	assert.NotContains(t, log, "[tree] warning")
	checkTree(t, tree)
	for _, program := range macConsumer(tree).linkMachO(t, testdata("consumers", "stack.cpp"), stackLibraries...) {
		assert.Equal(t, "13.3", program.minimum)
		assert.ElementsMatch(t, []string{"/usr/lib/libc++.1.dylib", "/usr/lib/libSystem.B.dylib"}, program.needs)
	}
}

func TestMacOSSharedTreeIsSignedAndFindsItsLibraries(t *testing.T) {
	t.Parallel()
	tree, _ := kiln("build-llama", "--source", smallLlama(t), "--platform", "darwin/arm64", "--macos-version", "12",
		"--shared", "--programs", "llama-cli").build(t)
	checkTree(t, tree)
	checkMacOSTree(t, tree, "12.0")
	assert.Equal(t, "@rpath/libllama.0.dylib", readMachO(t, filepath.Join(tree, "lib", "libllama.dylib")).id)
	c := macConsumer(tree, "--macos-version", "12")
	for _, program := range c.linkMachO(t, testdata("consumers", "llama.c"), "llama") {
		assert.Equal(t, "12.0", program.minimum)
		assert.Contains(t, program.needs, "@rpath/libllama.0.dylib")
	}
}

// checkMacOSTree checks that each binary needs only libraries from the tree or from macOS.
func checkMacOSTree(t *testing.T, tree, minimum string) {
	t.Helper()
	binaries := slices.DeleteFunc(testkit.List(t, tree), func(name string) bool {
		return filepath.Dir(name) != "bin" && filepath.Ext(name) != ".dylib" && filepath.Ext(name) != ".so"
	})
	require.NotEmpty(t, binaries)
	for _, name := range binaries {
		m := readMachO(t, filepath.Join(tree, name))
		assert.Equal(t, minimum, m.minimum, name)
		assert.Equal(t, []string{"@loader_path", "@loader_path/../lib"}, m.rpaths, name)
		for _, needed := range m.needs {
			if filepath.Dir(needed) == "@rpath" {
				assert.FileExists(t, filepath.Join(tree, "lib", filepath.Base(needed)))
			} else {
				assert.Regexp(t, `^/(usr/lib|System)/`, needed, name)
			}
		}
	}
}

func TestMacOSToolchainCompilesAndLinksOrdinaryCXX(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	// zig's linker fails on the call through std::function if more than a page of code precedes the call.
	dir := testkit.Write(t, t.TempDir(), map[string]string{"a.cpp": `#include <functional>
		asm(".text\n.space 8192");
		std::function<void()> callback;
		int main() { callback(); }`})
	c := macConsumer("")
	c.command("macos-c++", "-c", "a.cpp").in(dir).run(t)
	assert.Contains(t, c.command("macos-c++", "-v", "a.o", "-o", "a").in(dir).run(t), "/ld64.lld")
	needs := readMachO(t, filepath.Join(dir, "a")).needs
	assert.ElementsMatch(t, []string{"/usr/lib/libc++.1.dylib", "/usr/lib/libSystem.B.dylib"}, needs)
}

func TestHeavyCrossToolchainsHaveACompilerForTheBuilder(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	dir := testkit.Write(t, t.TempDir(), map[string]string{
		"a.cpp": "#include <iostream>\nint main() { std::cout << 42; }",
	})
	for _, platform := range []string{"darwin/arm64", "linux/arm64"} {
		kiln("toolchain", "--platform", platform).run(t)
		// PATH has no system programs, so g++ must come from the toolchain.
		compileAndRun := kiln("toolchain", "--platform", platform, "--", "/bin/sh", "-c", "g++ a.cpp -o a && ./a")
		out := compileAndRun.with("PATH=" + dir).in(dir).run(t)
		assert.Equal(t, "42", out, platform)
	}
}
