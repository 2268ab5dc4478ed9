package e2e

import (
	"bytes"
	"debug/macho"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	kilnbinary "dagger/kiln/internal/output/binary"
)

// slicesOf returns the images in a Mach-O file, which may be universal.
func slicesOf(t *testing.T, path string) [][]byte {
	t.Helper()
	data := []byte(testkit.Read(t, path))
	universal, err := macho.NewFatFile(bytes.NewReader(data))
	if err != nil {
		require.ErrorIs(t, err, macho.ErrNotFat)
		return [][]byte{data}
	}
	var images [][]byte
	for _, arch := range universal.Arches {
		images = append(images, data[arch.Offset:][:arch.Size])
	}
	return images
}

// loadCommand returns an image's first command of a kind, as a part of image, or nil.
func loadCommand(image []byte, kind macho.LoadCmd) []byte {
	word := binary.LittleEndian.Uint32
	for rest := image[32:][:word(image[20:])]; len(rest) > 0; rest = rest[word(rest[4:]):] {
		if macho.LoadCmd(word(rest)) == kind {
			return rest[:word(rest[4:])]
		}
	}
	return nil
}

// misalignedSlices counts the images whose string table macOS 27 refuses. It also checks each signature.
func misalignedSlices(t *testing.T, path string) int {
	t.Helper()
	const codeSignature = 0x1d
	count := 0
	for _, image := range slicesOf(t, path) {
		if binary.LittleEndian.Uint32(loadCommand(image, macho.LoadCmdSymtab)[16:])%8 != 0 {
			count++
		}
		if command := loadCommand(image, codeSignature); command != nil {
			start := binary.LittleEndian.Uint32(command[8:])
			checkSignature(t, image[:start], image[start:])
		}
	}
	return count
}

func dyldRefusals(t *testing.T, path string) []string {
	t.Helper()
	refusals, err := kilnbinary.DyldRefusals(t.Context(), path)
	require.NoError(t, err)
	return refusals
}

func TestStrippedMachOFilesAreAlignedAndKeepTheirSymbols(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	// One import gives an odd number of indirect symbols.
	dir := testkit.Write(t, t.TempDir(), map[string]string{"a.c": "extern int optind; int f() { return optind; }"})
	run := func(script string) string {
		return macToolchain("darwin/universal").withArgs("sh", "-ec", script).in(dir).run(t)
	}
	run(`for arch in arm64 x86_64; do $CC -arch $arch -shared a.c -o $arch; done
		lipo -create arm64 x86_64 -output both
		llvm-strip -S -x arm64 x86_64
		llvm-install-name-tool -add_rpath @loader_path both`)
	const describe = "llvm-nm --arch=all arm64 x86_64 both; llvm-objdump --macho --arch=all --indirect-symbols both"
	before := run(describe)
	for name, images := range map[string]int{"arm64": 1, "x86_64": 1, "both": 2} {
		path := filepath.Join(dir, name)
		require.Equal(t, images, misalignedSlices(t, path), "LLVM's fault is gone, so AlignStringTable can go")
		refusals := dyldRefusals(t, path)
		require.Len(t, refusals, images)
		assert.Contains(t, refusals[0], "its string table is not aligned to 8 bytes")

		require.NoError(t, kilnbinary.AlignStringTable(path))
		assert.Zero(t, misalignedSlices(t, path), name)
		assert.Empty(t, dyldRefusals(t, path), name)
	}
	assert.Equal(t, before, run(describe))
}

func TestEachOfDyldsRulesRefusesAFileThatBreaksIt(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	dir := testkit.Write(t, t.TempDir(), map[string]string{"a.c": "int puts(char *); int main(void) { puts(0); }"})
	macToolchain("darwin/arm64").withArgs("macos-cc", "-w", "a.c", "-Wl,-rpath,a,-rpath,b").in(dir).run(t)
	path := filepath.Join(dir, "a.out")
	require.Empty(t, dyldRefusals(t, path))
	good := slicesOf(t, path)[0]

	const idDylib, uuid, signature, starts, buildVersion = 0xd, 0x1b, 0x1d, 0x26, 0x32
	const entryPoint, ignored = 1<<31 | 0x28, 0x2a
	set := func(kind macho.LoadCmd, word int, value uint32) func([]byte) {
		return func(image []byte) { binary.LittleEndian.PutUint32(loadCommand(image, kind)[4*word:], value) }
	}
	// setInSegment takes an offset from the segment's name.
	setInSegment := func(name string, offset int, value uint32) func([]byte) {
		return func(image []byte) {
			binary.LittleEndian.PutUint32(image[bytes.Index(image, []byte(name+"\x00"))+offset:], value)
		}
	}
	for want, spoil := range map[string]func([]byte){
		"no LC_UUID":                      set(uuid, 0, ignored),
		"no LC_MAIN":                      set(entryPoint, 0, ignored),
		"no code signature":               set(signature, 0, ignored),
		"unknown load command 0x80000099": set(uuid, 0, 1<<31|0x99),
		"an LC_ID_DYLIB too many":         set(macho.LoadCmdDylib, 0, idDylib),
		"links no library":                set(macho.LoadCmdDylib, 0, ignored),
		"the run path b twice":            set(macho.LoadCmdRpath, 3, 'b'),
		"another of Apple's systems":      set(buildVersion, 2, 2),
		"two symbol tables do not agree":  set(macho.LoadCmdDysymtab, 2, 1),
		"overlaps the table of function":  set(starts, 3, 64),
		"extends past __LINKEDIT":         setInSegment("__LINKEDIT", 40, 8),
		"__TEXT has the wrong permission": setInSegment("__TEXT", 52, 7),
		"lacks the flag SG_READ_ONLY":     setInSegment("__DATA_CONST", 60, 0),
		"larger in the file than in":      setInSegment("__LINKEDIT", 24, 8),
		"overlap, or are out of order":    setInSegment("__LINKEDIT", 16, 0),
		"__text is outside the segment":   setInSegment("__text", 40, 1<<20),
		"signature does not match":        func(image []byte) { image[8000]++ },
		"signature is damaged":            set(signature, 3, 16),
	} {
		image := slices.Clone(good)
		spoil(image)
		require.NoError(t, os.WriteFile(path, image, 0o755))
		assert.Contains(t, fmt.Sprint(dyldRefusals(t, path)), want)
	}
}

func TestHeavySplitUniversalTreeLoadsAndCanBeRenamed(t *testing.T) {
	t.Parallel()
	const runPath = "@loader_path/from flags"
	tree, log := kiln("build-llama", "--source", smallLlama(t), "--platform", "darwin/universal",
		"--programs", "llama-cli", "--debug-info", "split", "--single-library", "all",
		"--cmake-args", `-DCMAKE_SHARED_LINKER_FLAGS='"-Wl,-rpath,`+runPath+`"'`).build(t)
	assert.Regexp(t, `passed +dyld`, kiln("verify", tree).run(t), log)
	library := filepath.Join(tree, "lib", "liball.dylib")
	assert.Contains(t, testkit.Read(t, library), runPath)
	for _, path := range []string{library, filepath.Join(tree, "bin", "llama-cli")} {
		assert.Zero(t, misalignedSlices(t, path), path)
		for _, image := range slicesOf(t, path) {
			file, err := macho.NewFile(bytes.NewReader(image))
			require.NoError(t, err)
			const pathMax = 1024
			assert.Greater(t, file.Sections[0].Offset-file.Cmdsz, uint32(pathMax), "%s has room for a new path", path)
		}
	}
}

func TestHeavyAuditRefusesWhatMacOSWouldNotLoad(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	source := overlay(t, "ggml-small")
	appendTo(t, source, "src/ggml.c", `void *resource(void) __asm__("__ZNSt3__13pmr20get_default_resourceEv");
		void *uses_pmr(void) { return resource(); }`)
	log := kiln("build-ggml", "--source", source, "--platform", "darwin/arm64", "--single-library", "all",
		"--cmake-args", "-DCMAKE_SHARED_LINKER_FLAGS=-Wl,-no_uuid", "-o", t.TempDir()).fail(t)
	assert.Regexp(t, `macOS would not load lib/liball.dylib: it has no LC_UUID\s+remedy: drop`, log)
	assert.Contains(t, log, "lib/libggml-base.a needs version 14.0 of macOS")
}

func TestMacOSToolchainHasWhatTheMinimumVersionHas(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	dir := testkit.Write(t, t.TempDir(), map[string]string{
		"newer.c": "#include <string.h>\nchar *f(char *s) { return strchrnul(s, 1); }",
		"guarded.c": `#include <string.h>
			char *f(char *s) { if (__builtin_available(macOS 15.4, *)) return strchrnul(s, 1); return s; }`,
		"a.cpp": `#include <charconv>
			char *f(double x) { char *s = new char[32]; return std::to_chars(s, s + 32, x).ptr; }`,
	})
	for _, platform := range []string{"darwin/arm64", "darwin/amd64"} {
		in := func(version string, args ...string) command {
			return kiln("toolchain", "--platform", platform, "--macos-version", version, "--").withArgs(args...).in(dir)
		}
		const refusal = "error: 'strchrnul' is only available on macOS 15.4"
		assert.Contains(t, in("13.3", "macos-cc", "-c", "newer.c").fail(t), refusal)
		assert.Contains(t, in("13.3", "macos-cc", "-w", "-c", "newer.c").fail(t), refusal)
		in("15.4", "macos-cc", "-c", "newer.c").run(t)
		in("13.3", "macos-cc", "-shared", "guarded.c", "-Xlinker", "-w").run(t)

		assert.Contains(t, in("13.0", "macos-c++", "-c", "a.cpp").fail(t), "introduced in macOS 13.3")
		in("13.3", "macos-c++", "-shared", "a.cpp", "-o", "a.dylib").run(t)
		binds := in("13.3", "llvm-objdump", "--macho", "--dyld-info", "a.dylib").run(t)
		assert.Regexp(t, `weak +__Znam`, binds, "an app can replace operator new")
	}
}
