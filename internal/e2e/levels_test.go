package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/target/platform"
)

const x86Levels, armLevels = "baseline,avx2,avx512,amx", "baseline,dotprod,i8mm"

// ggmlWithLevels is the small ggml with a file that reports which level's code runs. A patch could add it so.
func ggmlWithLevels(t *testing.T) string {
	t.Helper()
	source := overlay(t, "ggml-small", "ggml-levels")
	appendTo(t, source, "src/CMakeLists.txt", "target_sources(ggml-cpu PRIVATE levels.cpp)")
	appendTo(t, source, "include/ggml-cpu.h", `#ifndef __cplusplus
		void ggml_cpu_report(int, double, int, double, int, int, int, int, int, int, int);
		#endif`)
	return source
}

func checkRunsOnly(t *testing.T, level string, program command) {
	t.Helper()
	want := fmt.Sprintf("start %[1]s\n%[1]s %[1]s %[1]s %[1]s, 1 2 3 4 5 6 7 8 9 10 11\nstop %[1]s\n", level)
	assert.Equal(t, want, strings.ReplaceAll(program.run(t), "\r", ""), program.args)
}

// checkHostLevels runs a program with each of x86Levels forced, and with none.
func checkHostLevels(t *testing.T, program command) {
	t.Helper()
	var best string
	for level := range strings.SplitSeq(x86Levels, ",") {
		forced := program.with("KILN_CPU_LEVEL=" + strings.ToUpper(level))
		switch {
		case !platform.Default.RunsOnHost(level):
			assert.Contains(t, forced.fail(t), "which this CPU cannot run: unset it, or choose from baseline")
		case level == "amx":
			// The fixture does not ask the kernel for AMX.
			return
		default:
			best = level
			checkRunsOnly(t, level, forced)
		}
	}
	checkRunsOnly(t, best, program)
}

func checkX86Levels(t *testing.T, tree, exe string) {
	t.Helper()
	path := "LD_LIBRARY_PATH=" + filepath.Join(tree, "lib")
	checkHostLevels(t, cmd(exe).with(path))
	checkRunsOnly(t, "baseline", cmd("qemu-x86_64", "-cpu", "Nehalem", exe).with(path))
	// QEMU warns of the features that it cannot emulate.
	checkRunsOnly(t, "avx2", cmd("qemu-x86_64", "-cpu", "Haswell,-pcid,-x2apic,-tsc-deadline,-hle,-invpcid,-rtm", exe).
		with(path))
}

func checkArmLevels(t *testing.T, tree, exe string) {
	t.Helper()
	for level, cpu := range map[string]string{"baseline": baselineArm, "dotprod": dotprodArm, "i8mm": "max"} {
		checkRunsOnly(t, level, cmd(qemu(cpu)...).withArgs(exe).with("LD_LIBRARY_PATH="+filepath.Join(tree, "lib")))
	}
}

func levelsConsumer() string { return testdata("consumers", "levels.c") }

func TestOneLibraryRunsOnlyTheBestOfItsLevels(t *testing.T) {
	t.Parallel()
	source := ggmlWithLevels(t)
	tree, log := kiln("build-ggml", "--source", source, "--cpu", "AMX, avx2,baseline,avx512,avx2").build(t)
	assert.Contains(t, log, "linux/amd64 "+x86Levels)
	assert.Equal(t, x86Levels, readManifest(t, tree).Request.CPU)
	checkTree(t, tree)
	c := consumer{tree: tree}
	assert.Equal(t, []string{"ggml", "ggml-base", "ggml-cpu"}, c.libraries(t))
	c.checkComplete(t)
	exe := c.viaCMake(t, levelsConsumer(), "ggml")
	checkX86Levels(t, tree, exe)
	assert.Contains(t, cmd(exe).with("KILN_CPU_LEVEL=avx").fail(t),
		"KILN_CPU_LEVEL is avx, which this build does not have")
	assert.Contains(t, kiln("reproduce", tree, "--source", source, "--no-cache").run(t), "identical")
}

func TestHeavyLevelsOnLinux(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{
		"shared and split": {"--shared", "--debug-info", "split", "--lib-suffix", "acme"},
		"debug":            {"--build-type", "debug", "--cmake-args", "-DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON"},
	} {
		t.Run(name, func(t *testing.T) {
			tree, _ := kiln("build-ggml", "--source", ggmlWithLevels(t), "--cpu", x86Levels).withArgs(flags...).build(t)
			checkX86Levels(t, tree, consumer{tree: tree}.viaPkgConfig(t, levelsConsumer(), "ggml"))
		})
	}
	t.Run("single library and other linkers", func(t *testing.T) {
		tree, _ := kiln("build-ggml", "--source", ggmlWithLevels(t), "--cpu", x86Levels, "--single-library", "one").
			build(t)
		exe := filepath.Join(t.TempDir(), "consumer")
		link := cmd("/usr/bin/gcc", levelsConsumer(), "-o", exe, "-I", filepath.Join(tree, "include"))
		link.withArgs("-L", filepath.Join(tree, "lib"), "-lone").run(t)
		checkX86Levels(t, tree, exe)
		for _, linker := range []string{"bfd", "lld", "mold"} {
			link.withArgs("-fuse-ld="+linker, "-Wl,--gc-sections").
				withArgs(consumer{tree: tree}.pkgConfig(t, "--libs", "ggml")...).run(t)
			checkX86Levels(t, tree, exe)
		}
	})
	t.Run("musl", func(t *testing.T) {
		tree, _ := kiln("build-ggml", "--source", ggmlWithLevels(t), "--cpu", x86Levels, "--libc", "musl").build(t)
		c := muslConsumer(tree)
		// Unlike a real compiler for musl, this wrapper does not ask for the index that exceptions need.
		c.wrapper = cmd("sh", "-c", `"$@" -Wl,--eh-frame-hdr`, "sh")
		checkX86Levels(t, tree, c.viaPkgConfig(t, levelsConsumer(), "ggml"))
	})
	t.Run("arm64", func(t *testing.T) {
		tree, _ := kiln("build-ggml", "--source", ggmlWithLevels(t), "--cpu", armLevels, "--platform", arm64).build(t)
		checkArmLevels(t, tree, arm64Consumer(tree, baselineArm).viaPkgConfig(t, levelsConsumer(), "ggml"))
	})
}

func TestHeavyLevelsOnWindows(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"--shared=false", "--shared"} {
		tree, _ := kiln("build-ggml", "--source", ggmlWithLevels(t), "--cpu", x86Levels, kind).withArgs(forWindows...).
			build(t)
		for _, c := range []consumer{windowsConsumer(t, tree), withMinGW(windowsConsumer(t, tree))} {
			checkHostLevels(t, cmd(c.emulator...).withArgs(c.viaPkgConfig(t, levelsConsumer(), "ggml")))
		}
	}
}

// No Mac runs here, so the test reads the linked file.
func TestHeavyEachHalfOfAUniversalStackHasItsLevels(t *testing.T) {
	t.Parallel()
	tree, log := kiln(stackFlags(t, ggmlWithLevels(t), "883")...).
		withArgs("--platform", "darwin/universal", "--cpu", "i8mm,avx512,dotprod,avx2", "--single-library", "all").
		build(t)
	assert.Contains(t, log, "darwin/universal avx2,avx512,dotprod,i8mm")
	checkTree(t, tree)
	for arch, suffixes := range map[string][]string{"x86_64": {".avx2", ".avx512"}, "arm64": {".dotprod", ".i8mm"}} {
		symbols := macToolchain("darwin/universal").
			withArgs("llvm-nm", "-m", "--arch", arch, filepath.Join(tree, "lib", "liball.dylib")).run(t)
		assert.Regexp(t, `\(__TEXT,__text\) external _ggml_cpu_report\n`, symbols)
		assert.Regexp(t, `\(__TEXT,__text\) non-external .* __Z11throw_levelv`+suffixes[0], symbols)
		assert.Regexp(t, `\(__TEXT,__kiln1\) non-external .* __Z11throw_levelv`+suffixes[1], symbols)
		assert.Equal(t, 2, countMatches(`__kiln_init_func\) .* _kiln_hooks`, symbols))
	}
}

func TestHeavyAuditChecksEachLevelAgainstItself(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	source := smallLlama(t)
	appendTo(t, source, "ggml/src/ggml-cpu.c", `#if defined(__AVX512F__)
		__asm__(".text; tilerelease");
		#elif defined(__AVX2__)
		__asm__(".text; vaddps %zmm0, %zmm0, %zmm0");
		#else
		__asm__(".text; vaddps %ymm0, %ymm0, %ymm0");
		#endif`)
	for file, flags := range map[string][]string{
		"lib/libggml-cpu.a": nil, "bin/ggml-cpu.dll": slices.Concat(forWindows, []string{"--shared"}),
		"bin/llama-cli": {"--programs", "llama-cli", "--debug-info", "split"},
	} {
		log := kiln("build-llama", "--source", source, "--cpu", "baseline,avx2,avx512", "-o", t.TempDir()).
			withArgs(flags...).fail(t)
		assert.Contains(t, log, file+" has AVX instructions, which a CPU of level baseline lacks")
		assert.Contains(t, log, file+" has AVX-512 instructions in its code for avx2")
		assert.Contains(t, log, file+" has AMX instructions in its code for avx512")
	}
}

func TestAuditComparesTheLevelsWithTheManifest(t *testing.T) {
	t.Parallel()
	tree, _ := kiln("build-ggml", "--source", smallGGML(), "--cpu", "avx2,avx512").build(t)
	naming := func(cpu string) func(*manifest.Manifest) { return func(m *manifest.Manifest) { m.Request.CPU = cpu } }
	checkAuditCatches(t, tree, map[string]defect{
		"fewer": {check: "cpu", finding: "no AMX instruction in its code for amx",
			editManifest: naming("avx2,avx512,amx")},
		"more": {check: "cpu", finding: "code for 2 CPU levels, which is more than", editManifest: naming("avx2")},
	})
}
