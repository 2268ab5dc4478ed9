package toolchain

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/images"
	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/sys/cache"
	"dagger/kiln/internal/sys/proc"
)

func TestInstallTakesOnlyTheLockedHashAndRedoesACutOffInstall(t *testing.T) {
	if testing.Short() {
		t.Skip("needs micromamba, and downloads a package")
	}
	dir := cache.Dir(t.TempDir())
	sets, err := Find(dir, images.CPU.Name)
	require.NoError(t, err)
	tools := Tools{Packages: sets[0]}
	for _, p := range tools.Lock.Packages {
		if p.Name == "tzdata" {
			tools.Lock.Packages = []images.Package{p}
		}
	}
	var log bytes.Buffer
	install := func() error { return Install(t.Context(), tools.Missing(), dir, proc.NewLog(&log, "test")) }

	good := tools.Lock.Packages[0].SHA256
	tools.Lock.Packages[0].SHA256 = strings.Repeat("0", 64)
	require.ErrorContains(t, install(), "tzdata")
	assert.Len(t, tools.Missing(), 1)

	tools.Lock.Packages[0].SHA256 = good
	testkit.Write(t, tools.Prefix, map[string]string{"half-written": ""})
	require.NoError(t, install(), log.String())
	assert.Empty(t, tools.Missing())
	assert.Contains(t, log.String(), "0 of 1 packages installed")
	tzdata := tools.Lock.Packages[0]
	assert.Equal(t, tzdata.Size, downloaded(os.DirFS(dir.Packages()), map[string]bool{tzdata.File(): true}))
	assert.NoFileExists(t, tools.Prefix+"/half-written")
	_, err = os.Stat(tools.Prefix + "/share/zoneinfo/UTC")
	assert.NoError(t, err)
}
