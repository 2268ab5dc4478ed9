package e2e

import (
	"debug/elf"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

// The Cortex-A53 has no Armv8 extensions. The Neoverse N1 has the extensions of the default CPU level.
const baselineArm, dotprodArm = "cortex-a53", "neoverse-n1"

func qemu(cpu string) []string {
	return []string{"qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu", cpu}
}

// arm64Consumer uses the distribution's cross compiler, which is older than kiln's compiler.
func arm64Consumer(tree, cpu string) consumer {
	return consumer{
		tree: tree, cc: "/usr/bin/aarch64-linux-gnu-gcc", cxx: "/usr/bin/aarch64-linux-gnu-g++", emulator: qemu(cpu),
		options: []string{"-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_SYSTEM_PROCESSOR=aarch64"},
	}
}

func TestArm64LinksWithGCC12AndRunsUnderQEMU(t *testing.T) {
	t.Parallel()
	source := smallLlama(t)
	appendTo(t, source, "src/llama.cpp", testkit.Read(t, testdata("consumers", "newer-libstdc++.cpp")))
	build := kiln("build-llama", "--source", source, "--platform", "linux/aarch64", "--programs", "llama-cli")
	tree, _ := build.build(t)
	checkTree(t, tree)
	assert.Equal(t, "dotprod", readManifest(t, tree).Request.CPU)
	c := arm64Consumer(tree, dotprodArm)
	c.checkComplete(t)
	c.expect(t, "eearlyly\nsquare 9", testdata("consumers", "llama.c"), "llama")

	assert.Contains(t, c.run(t, filepath.Join(tree, "bin", "llama-cli")), "20, 1 back ends")
	for _, name := range []string{"bin/llama-cli", "lib/runtime/libstdc++.so.6", "lib/runtime/libgomp.so.1"} {
		file, err := elf.Open(filepath.Join(tree, name))
		require.NoError(t, err)
		assert.Equal(t, elf.EM_AARCH64, file.Machine, name)
		require.NoError(t, file.Close())
	}
}
