//go:build slow

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"dagger/kiln/internal/e2e/testkit"
)

func TestArm64PassesGGMLsOwnTestUnderQEMU(t *testing.T) {
	source := realGGML(t, "1.1.1")
	for level, cpu := range map[string]string{"dotprod": dotprodArm, "baseline": baselineArm} {
		t.Run(level, func(t *testing.T) {
			tree, _ := kiln("build-ggml", "--source", source, "--platform", "linux/arm64", "--cpu", level).build(t)
			checkTree(t, tree)
			library := filepath.Join(tree, "lib", "libggml-cpu.a")
			code := cmd("aarch64-linux-gnu-objdump", "--disassemble", library).run(t)
			assert.Equal(t, level == "dotprod", strings.Contains(code, "\tsdot\t"))
			c := arm64Consumer(tree, cpu)
			c.checkComplete(t)
			exe := c.viaPkgConfig(t, filepath.Join(source, "tests", "test-quantize-fns.cpp"), "ggml")
			assert.Contains(t, c.run(t, exe), "Testing q4_0")
			c.expect(t, "CPU computes 256", testdata("consumers", "devices.cpp"), "ggml")
		})
	}
}

func TestArm64WithOpenBLASAndOpenSSL(t *testing.T) {
	flags := []string{"--platform", "linux/arm64", "--backends", "blas"}
	tree, _ := kiln(append([]string{
		"build-llama", "--source", llamaSource(t, "2026", realGGML(t, "1.1.1")), "--openssl", "--programs", "llama-cli",
	}, flags...)...).build(t)
	checkTree(t, tree)
	// The distribution's cross compiler has neither OpenBLAS nor OpenSSL, so the program loads the toolchain's copies.
	libraries := strings.NewReplacer(" -L", ":", "-L", "", "\n", "").Replace(toolchainVariable(t, "LDFLAGS", flags...))
	exe := filepath.Join(tree, "bin", "llama-cli")
	out := cmd(qemu(dotprodArm)...).withArgs("-E", "LD_LIBRARY_PATH="+libraries, exe).run(t)
	assert.Contains(t, out, "20, 2 back ends")
}

func TestMacOSBuildsRealGGMLWithNoSDK(t *testing.T) {
	source := realGGML(t, "1.1.1")
	test := filepath.Join(source, "tests", "test-quantize-fns.cpp")
	t.Run("static", func(t *testing.T) {
		tree, _ := kiln("build-ggml", "--source", source, "--platform", "darwin/arm64").build(t)
		checkTree(t, tree)
		c := macConsumer(tree)
		code := c.command("llvm-objdump", "--disassemble", filepath.Join(tree, "lib", "libggml-cpu.a")).run(t)
		assert.Positive(t, countMatches(`\tsdot\b`, code))
		assert.Positive(t, countMatches(`\tfmla\b.*\.8h`, code))
		for _, program := range c.linkMachO(t, test, "ggml") {
			assert.Equal(t, "13.3", program.minimum)
		}
	})
	t.Run("every CPU", func(t *testing.T) {
		tree, _ := kiln("build-ggml", "--source", source, "--platform", "darwin/arm64", "--cpu", "all").build(t)
		checkMacOSTree(t, tree, "13.3")
		assert.FileExists(t, filepath.Join(tree, "lib", "libggml-cpu-apple_m4.so"))
	})
	t.Run("shared", func(t *testing.T) {
		tree, _ := kiln("build-llama", "--source", llamaSource(t, "2026", source), "--platform", "darwin/arm64",
			"--macos-version", "11.0", "--shared", "--programs", "llama-cli").build(t)
		checkTree(t, tree)
		checkMacOSTree(t, tree, "11.0")
		for _, program := range macConsumer(tree).linkMachO(t, test, "ggml") {
			assert.Contains(t, program.needs, "@rpath/libggml-cpu.1.dylib")
		}
	})
}

func TestMacOSWithAnSDK(t *testing.T) {
	const metal = "/System/Library/Frameworks/Metal.framework/Versions/A/Metal"
	sdk := fakeSDK(t)
	build := func(t *testing.T, args ...string) consumer {
		tree, _ := kiln(append(args, "--platform", "darwin/arm64", "--macos-sdk", sdk)...).build(t)
		checkTree(t, tree, sdk, "ONLY_IN_THE_SDK")
		return macConsumer(tree, "--macos-sdk", sdk)
	}
	for name, flags := range map[string][]string{"static": nil, "shared": {"--shared"}} {
		t.Run("Metal and Accelerate, "+name, func(t *testing.T) {
			args := []string{"build-llama", "--source", smallLlama(t), "--programs", "llama-cli"}
			c := build(t, append(args, flags...)...)
			assert.Equal(t, []string{"blas", "metal"}, readManifest(t, c.tree).Request.Backends)
			checkMacOSTree(t, c.tree, "13.3")
			programs := c.linkMachO(t, testdata("consumers", "llama.c"), "llama")
			if name == "shared" {
				programs = []machO{readMachO(t, filepath.Join(c.tree, "lib", "libggml-metal.dylib"))}
			} else {
				assert.Contains(t, c.pkgConfig(t, "--libs", "llama"), "Accelerate")
				assert.Contains(t, testkit.Read(t, c.tree, "bin", "llama-cli"), "kernel void square")
			}
			for _, program := range programs {
				assert.Contains(t, program.needs, metal)
			}
		})
	}
	t.Run("Objective-C++", func(t *testing.T) {
		source := sdSource(t, "883", forkedGGML(t))
		c := build(t, "build-stable-diffusion", "--source", source, "--programs", "sd-cli", "--shared")
		library := filepath.Join(c.tree, "lib", "libstable-diffusion.dylib")
		assert.Contains(t, readMachO(t, library).needs, metal)
		assert.Contains(t, testkit.Read(t, library), "../../src/stable-diffusion/src/metal/int8.mm")
		assert.NotContains(t, c.command("llvm-nm", "--extern-only", library).run(t), "sd_metal_start")
	})
	t.Run("real ggml", func(t *testing.T) {
		source := realGGML(t, "1.1.1")
		c := build(t, "build-ggml", "--source", source, "--shared", "--backends", "cpu",
			"--cmake-args", "-DGGML_ACCELERATE=OFF")
		checkMacOSTree(t, c.tree, "13.3")
		c.linkMachO(t, filepath.Join(source, "tests", "test-quantize-fns.cpp"), "ggml")
	})
}

func TestDaggerTakesAnSDKAsTheCommandLineDoes(t *testing.T) {
	daggerCall(t, repo)
	flags := []string{"--platform", "darwin/arm64", "--macos-sdk", fakeSDK(t)}
	args := append([]string{"build-llama", "--source", smallLlama(t), "--programs", "llama-cli"}, flags...)
	tree, _ := daggerCall(t, repo, args...).build(t)
	local, _ := kiln(args...).build(t)
	assert.Equal(t, readManifest(t, local), readManifest(t, tree))

	const link = "sh,-c,echo 'int main() {}' | $CC -x c - -framework Metal && llvm-otool -L a.out"
	toolchain := daggerCall(t, repo, "toolchain").withArgs(flags...)
	assert.Contains(t, toolchain.withArgs("with-exec", "--args", link, "stdout").run(t), "Metal.framework")
}

// An unoptimized build leaves different symbols for the linker to resolve.
func TestRoughEnginesThatCILeavesOutBuildWithNoOptimization(t *testing.T) {
	checkRoughStack(t, "linux/amd64", true, unoptimized)
	checkRoughStack(t, "linux/arm64", false, unoptimized)
	checkRoughStack(t, "linux/arm64", true, unoptimized)
	checkRoughStack(t, "darwin/arm64", true, unoptimized)
}

func TestRoughEnginesBuildForEveryPlatformWhenOptimized(t *testing.T) {
	for _, platform := range []string{"linux/amd64", "linux/arm64", "darwin/arm64"} {
		checkRoughStack(t, platform, false, "--cmake-args=")
		checkRoughStack(t, platform, true, "--cmake-args=")
	}
}
