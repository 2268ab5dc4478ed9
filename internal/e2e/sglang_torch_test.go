package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

// withLocalTorchIndexes builds a kiln whose default torch indexes are the subdirectories of root, such as cpu.
func withLocalTorchIndexes(t *testing.T, root string) func(args ...string) command {
	t.Helper()
	server := httptest.NewServer(http.FileServer(http.Dir(root)))
	t.Cleanup(server.Close)
	local := filepath.Join(t.TempDir(), "kiln")
	ldflags := "-X dagger/kiln/internal/engine/sglang.torchIndexes=" + server.URL + "/"
	cmd("go", "build", "-ldflags", ldflags, "-o", local, "../../cmd/kiln").run(t)
	return func(args ...string) command {
		c := kiln(args...)
		c.args[0] = local
		return c
	}
}

func TestHeavySGLangDoesNotFallBackToPipWhenCondaForgeIsDown(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"wheel-gcc", "numa", "python3.12", "wheel-tools", "sglang-runtime", "manylinux"} {
		installLocked(t, name)
	}
	down := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(down.Close)
	settings := testkit.Write(t, t.TempDir(), map[string]string{
		".condarc": "mirrored_channels:\n  conda-forge: [" + down.URL + "/conda-forge]\n",
	})
	// The shared cache has a copy of the channel's index, which would hide the outage. Share only the toolchains.
	cacheEnv, dir := newCache(t)
	require.NoError(t, os.Remove(dir.Packages()))
	require.NoError(t, os.Symlink(sharedCache.Toolchains(), dir.Toolchains()))
	kilnHere := withLocalTorchIndexes(t, t.TempDir())
	build := kilnHere("build-sglang", "--source", sglangSource(t, "old"), "-o", t.TempDir())
	log := build.with(cacheEnv, "CONDARC="+filepath.Join(settings, ".condarc")).fail(t)
	assert.Regexp(t, `(?s)could not ask conda-forge.*can be reached.*--torch-index-url`, finalError(t, log))
	assert.NotContains(t, log, "so pip takes it")
}
