package toolchain

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/images"
	"dagger/kiln/internal/e2e/testkit"
)

func TestInstalledDetectsMissingAndTruncatedFiles(t *testing.T) {
	for name, c := range map[string]struct {
		change func(prefix string) error
		damage string
	}{
		"removed bytecode": {func(prefix string) error { return os.Remove(prefix + "/lib/a.pyc") }, ""},
		"removed program":  {func(prefix string) error { return os.Remove(prefix + "/bin/cc") }, "bin/cc is missing"},
		"empty marker": {
			func(prefix string) error { return os.Truncate(prefix+"/"+installedMark, 0) }, errBadInventory.Error(),
		},
		"truncated program": {
			func(prefix string) error { return os.Truncate(prefix+"/bin/cc", 1) }, "bin/cc has 1 bytes instead of 8",
		},
	} {
		t.Run(name, func(t *testing.T) {
			prefix := testkit.Write(t, t.TempDir(), map[string]string{"bin/cc": "compiler", "lib/a.pyc": "bytecode"})
			p := Packages{Lock: &images.Lock{}, Prefix: prefix}
			assert.False(t, p.Installed(), "an install without the marker was interrupted")
			require.NoError(t, p.markInstalled())
			assert.True(t, p.Installed())

			require.NoError(t, c.change(prefix))
			p.forgetDamage()
			assert.Equal(t, c.damage == "", p.Installed())
			if c.damage != "" {
				assert.EqualError(t, p.damage(), c.damage)
			}
		})
	}
}

func TestAdjustEditsGCCWithoutChangingThePackageCache(t *testing.T) {
	const arm64Triple = "aarch64-conda-linux-gnu"
	const gcc = "lib/gcc/" + arm64Triple + "/14/"
	const header = gcc + "include/c++/" + arm64Triple + "/bits/c++config.h"
	p := Packages{Lock: &images.Lock{Name: images.Arm64.Name}, Prefix: t.TempDir()}
	original := "-rpath " + p.Prefix + "/lib"
	testkit.Write(t, p.Prefix, map[string]string{gcc + "specs": original, header: "// config\n"})
	cached := filepath.Join(t.TempDir(), "specs")
	require.NoError(t, os.Link(filepath.Join(p.Prefix, gcc, "specs"), cached))

	require.NoError(t, p.adjust(t.Context()))
	assert.Equal(t, "-rpath-link "+p.Prefix+"/lib", testkit.Read(t, p.Prefix, gcc, "specs"))
	assert.Equal(t, "// config\n"+string(p.extra("gcc12.h")), testkit.Read(t, p.Prefix, header))
	assert.Equal(t, original, testkit.Read(t, cached))
}
