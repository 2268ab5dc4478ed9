package toolchain

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/sys/cache"
	"dagger/kiln/internal/sys/files"
)

func TestEveryPathToAStubInTheMirrorOfSDK27LeadsToACopyThatLLDReads(t *testing.T) {
	const stub, changed = "[ arm64e-macos, arm64e.x1-macos ]", "[ arm64e-macos, arm64e-macos ]"
	root := testkit.Write(t, t.TempDir(), map[string]string{"outside.h": "outside"})
	sdk := testkit.Write(t, filepath.Join(root, "sdk"), map[string]string{
		"SDKSettings.json": "{}", systemStub: stub, "usr/include/a.h": stub, "A.framework/Versions/A/A.tbd": stub,
	})
	for name, link := range map[string]string{
		"usr/lib/swift/libm.tbd": "../libSystem.tbd", "usr/local/outside.h": "../../../outside.h",
		"A.framework/Versions/Current": "A", "A.framework/A.tbd": "Versions/Current/A.tbd",
		"B.framework/A.framework": "../A.framework",
	} {
		require.NoError(t, files.Symlink(link, filepath.Join(sdk, name)))
	}
	dir := cache.Dir(t.TempDir())
	mirror, err := LinkableSDK(sdk, dir)
	require.NoError(t, err)
	again := filepath.Join(t.TempDir(), "mirror of the mirror")
	require.NoError(t, MirrorSDK(again, mirror))
	for _, view := range []string{mirror, again} {
		for _, name := range []string{systemStub, "usr/lib/swift/libm.tbd", "B.framework/A.framework/A.tbd"} {
			assert.Equal(t, changed, testkit.Read(t, view, name), name)
		}
		assert.Equal(t, stub, testkit.Read(t, view, "usr/include/a.h"))
		assert.Equal(t, "outside", testkit.Read(t, view, "usr/local/outside.h"))
	}
	assert.Equal(t, stub, testkit.Read(t, sdk, systemStub))

	testkit.Write(t, sdk, map[string]string{systemStub: changed})
	older, err := LinkableSDK(sdk, dir)
	require.NoError(t, err)
	assert.Equal(t, sdk, older, "an older SDK needs no mirror")
}
