//go:build slow

package e2e

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"dagger/kiln/internal/target/platform"
)

// checkGGMLsTests runs the programs that ggmlWithTests builds. prefix has an emulator, or variables.
func checkGGMLsTests(t *testing.T, tree string, prefix ...string) {
	t.Helper()
	run := func(name string, args ...string) string {
		found, _ := filepath.Glob(filepath.Join(tree, "bin", name+"*"))
		return cmd(slices.Concat(prefix, found, args)...).run(t)
	}
	assert.Contains(t, run("test-quantize-fns"), "Testing q4_0")
	assert.Contains(t, run("simple-ctx"), simpleCtxProduct)
	// It compares the level's kernels with ggml's reference code.
	assert.Regexp(t, `[1-9]\d* tests passed`,
		run("test-backend-ops", "-b", "CPU", "-o", "MUL_MAT", "-p",
			`type_a=(q4_0|q4_K|q8_0|bf16),.*m=16,n=[1-9],k=256,bs=\[1,1\]`))
}

func ggmlWithTests(t *testing.T, version, cpu string, flags ...string) string {
	t.Helper()
	tree, _ := kiln("build-ggml", "--source", realGGML(t, version), "--cpu", cpu,
		"--programs", "test-quantize-fns,test-backend-ops,simple-ctx").withArgs(flags...).build(t)
	return tree
}

func checkEachHostLevel(t *testing.T, tree, cpu string, prefix ...string) {
	t.Helper()
	for _, level := range platform.Default.LevelsIn(cpu) {
		if !platform.Default.RunsOnHost(level.Name) {
			t.Logf("this machine cannot run %s", level.Name)
			continue
		}
		checkGGMLsTests(t, tree, slices.Concat([]string{"env", "KILN_CPU_LEVEL=" + level.Name}, prefix)...)
	}
}

func TestOneBinaryPassesGGMLsTestsAtEachLevel(t *testing.T) {
	t.Run("x86-64", func(t *testing.T) {
		every := platform.JoinLevels(platform.Default.CPULevels)
		tree := ggmlWithTests(t, "1.1.1", every)
		checkEachHostLevel(t, tree, every)
		checkGGMLsTests(t, tree, "qemu-x86_64", "-cpu", "qemu64")
	})
	t.Run("arm64", func(t *testing.T) {
		tree := ggmlWithTests(t, "1.1.1", platform.JoinLevels(platform.LinuxArm64.CPULevels), "--platform", arm64)
		checkGGMLsTests(t, tree, qemu(baselineArm)...)
		for _, l := range emulatedLevels {
			if l.platform == arm64 {
				checkGGMLsTests(t, tree, slices.Concat([]string{"env", "KILN_CPU_LEVEL=" + l.level}, qemu(l.has))...)
			}
		}
	})
	const some = "baseline,avx2,avx512-bf16"
	t.Run("shared 0.17.0", func(t *testing.T) {
		tree := ggmlWithTests(t, "0.17.0", some, "--shared")
		checkEachHostLevel(t, tree, some)
		checkGGMLsTests(t, tree, "qemu-x86_64", "-cpu", "qemu64")
	})
	t.Run("musl", func(t *testing.T) {
		tree := ggmlWithTests(t, "1.1.1", some, "--libc", "musl")
		checkEachHostLevel(t, tree, some)
		checkGGMLsTests(t, tree, "qemu-x86_64", "-cpu", "qemu64")
		checkThreads(t, muslConsumer(tree))
	})
	t.Run("musl arm64", func(t *testing.T) {
		tree := ggmlWithTests(t, "1.1.1", "baseline,i8mm", "--libc", "musl", "--platform", arm64)
		checkGGMLsTests(t, tree, qemu(baselineArm)...)
		checkGGMLsTests(t, tree, slices.Concat([]string{"env", "KILN_CPU_LEVEL=i8mm"}, qemu("max"))...)
	})
	t.Run("windows", func(t *testing.T) {
		checkEachHostLevel(t, ggmlWithTests(t, "1.1.1", some, slices.Concat(forWindows, []string{"--shared"})...), some,
			wine(t)...)
	})
}

func TestUniversalTreeOfRealGGMLHasSeveralLevels(t *testing.T) {
	tree, _ := kiln("build-ggml", "--source", realGGML(t, "1.1.1"), "--platform", "darwin/universal",
		"--cpu", "baseline,avx2,dotprod,i8mm", "--shared", "--debug-info", "split", "--programs", "simple-ctx").build(t)
	assert.Equal(t, bothProcessors, processors(t, filepath.Join(tree, "lib", "libggml-cpu.dylib")))
}

func TestSanitizersFindNothingInTheLevelsOrTheThreads(t *testing.T) {
	for _, sanitizer := range []string{"address", "thread"} {
		tree, _ := kiln("build-ggml", "--source", realGGML(t, "1.1.1"), "--cpu", "baseline,avx2", "--no-openmp",
			"--sanitize", sanitizer, unoptimized).build(t)
		// ThreadSanitizer supports neither new threads after a fork nor every layout of the address space.
		c := consumer{tree: tree, emulator: []string{"setarch", "-R"}}
		exe := filepath.Join(t.TempDir(), "threads")
		cmd("/usr/bin/gcc", "-DWITHOUT_FORK", testdata("consumers", "threads.c"), "-o", exe).
			withArgs(c.pkgConfig(t, "--cflags", "--libs", "ggml")...).run(t)
		assert.Equal(t, "threads work\n", c.run(t, exe))
	}
}

func TestEveryEngineRunsOnSeveralLevels(t *testing.T) {
	tree := roughStack(t, "linux/amd64", unoptimized, "--cpu", "baseline,avx2")
	checkRoughPrograms(t, consumer{tree: tree})
	consumer{tree: tree}.expect(t, roughAnswer, testdata("consumers", "rough-stack.cpp"), roughLibraries...)
}

func TestShardsOfSeveralLevelsLeaveOnlyTheCodeThatChooses(t *testing.T) {
	build := kiln("build-ggml", "--source", ggmlWithLevels(t), "--cpu", x86Levels)
	exports, _ := newMachine(t).runShards(t, build, 3)
	joiner := newMachine(t)
	kiln("cache", "load", "--from", exports).with(joiner.cacheEnv).run(t)
	joined, log := build.with(joiner.cacheEnv).build(t)
	assert.Equal(t, 1, compiled(log), "that file is generated from the levels' objects")
	whole, _ := build.build(t)
	assert.Equal(t, verifiedFiles(t, whole), verifiedFiles(t, joined))
}
