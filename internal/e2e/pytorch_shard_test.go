package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

func TestPyTorchShardReportsWhatStopsIt(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	source := pytorchSource(t, "scikit-build")
	require.NoError(t, os.RemoveAll(filepath.Join(source, "third_party", "ideep")))
	out := filepath.Join(t.TempDir(), "out")
	shard := kiln("build-libtorch", "--shard", "1/2", "-o", out)
	assert.Contains(t, finalError(t, shard.withArgs("--source", source).fail(t)), "PyTorch dropped MKLDNN")
	given := testkit.Wheel(t, t.TempDir(), "torch", "1.0", "", nil)
	assert.Contains(t, shard.withArgs("--wheel", given).fail(t), "nothing is compiled")
	assert.NoDirExists(t, out)
}
