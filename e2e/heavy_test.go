//go:build heavy

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/manifest"
)

func TestHeavyReleasedMacOSManifestRebuildsWithItsZig(t *testing.T) {
	path, out := testdata("released", "macos-zig.json"), filepath.Join(t.TempDir(), "out")
	original, err := manifest.ReadFile(path)
	require.NoError(t, err)
	log := kiln("reproduce", path, "--source", realGGML(t, "1.1.1"), "--yes", "-o", out).fail(t)
	// ggml's package now looks for Threads, and the SBOM lists the compiler for the builder. The binaries are the same.
	assert.Regexp(t, `not identical\n  lib/cmake/ggml/ggml-config.cmake differs\n  share/kiln/sbom.cdx.json differs\ncheck`, lastWords(t, log))
	assert.Equal(t, original.Toolchain.Lock, readManifest(t, out).Toolchain.Lock)
	checkMacOSTree(t, out, "13.3")
	kiln("verify", out, "--run").run(t)
}

func TestHeavyBackendTestPassesFromGGMLAndFromLlama(t *testing.T) {
	for _, args := range [][]string{{"build-ggml", "--source", realGGML(t, "1.1.1")}, {"build-llama", "--source", roughLlama(t)}} {
		tree, _ := kiln(append(args, "--programs", "test-backend-ops", "--shared", unoptimised)...).build(t)
		out := cmd(filepath.Join(tree, "bin", "test-backend-ops"), "-b", "CPU", "-o", "SQR").run(t)
		assert.Regexp(t, `[1-9]\d* tests passed`, out)
	}
}
