package wheel

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

func TestLibtorchTakesOnlyTheCppFiles(t *testing.T) {
	w := &Wheel{Dir: testkit.Write(t, t.TempDir(), map[string]string{
		"torch-2.9.dist-info/METADATA":         "",
		"torch-2.9.dist-info/licenses/LICENSE": "",
		"torch.libs/libgomp-0123abcd.so.1":     "",
		"torch/.dylibs/libomp.dylib":           "",
		"torch/__init__.py":                    "",
		"torch/include/torch/all.h":            "",
		"torch/lib/include/old.h":              "",
		"torch/lib/libtorch.so":                "",
		"torch/lib/libtorch_python.so":         "",
		"torch/share/cmake/TorchConfig.cmake":  "",
	})}
	root := t.TempDir()
	require.NoError(t, w.copyLibtorch(t.Context(), root))
	assert.Equal(t, []string{
		".dylibs/libomp.dylib", "include/old.h", "include/torch/all.h", "lib/libgomp-0123abcd.so.1", "lib/libtorch.so",
		"share/cmake/TorchConfig.cmake", "share/licenses/LICENSE",
	}, testkit.List(t, root))
}

func TestTorchCommit(t *testing.T) {
	w := &Wheel{Dir: t.TempDir()}
	_, err := w.TorchCommit()
	require.ErrorContains(t, err, "is not PyTorch")

	testkit.Write(t, w.Dir, map[string]string{torchVersionFile: "cuda = None\ngit_version: str = 'Unknown'\n"})
	require.NoError(t, w.SetTorchCommit("0123abcd"))
	commit, err := w.TorchCommit()
	require.NoError(t, err)
	assert.Equal(t, "0123abcd", commit)
}
