package pack

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/artifact"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/files"
)

func TestATreeThatChangesAfterItsAuditIsNotPacked(t *testing.T) {
	for _, name := range []string{"", "lib/liba.so.1", "lib/liba.so", manifest.Path} {
		tree := Tree{
			Dir:      testkit.Write(t, t.TempDir(), map[string]string{"lib/liba.so.1": "old"}),
			Promises: artifact.Promises{Target: spec.Target{PlatformName: "linux/amd64"}},
		}
		require.NoError(t, os.Symlink("liba.so.1", filepath.Join(tree.Dir, "lib/liba.so")))
		require.NoError(t, manifest.Manifest{}.Write(tree.Dir))
		var err error
		tree.Manifest, err = manifest.Read(tree.Dir)
		require.NoError(t, err)
		tree.ManifestSHA256, err = files.SHA256(filepath.Join(tree.Dir, manifest.Path))
		require.NoError(t, err)
		switch path := filepath.Join(tree.Dir, name); name {
		case "":
		case "lib/liba.so":
			require.NoError(t, os.Remove(path))
			require.NoError(t, os.Symlink("other", path))
		default:
			require.NoError(t, files.Write(path, []byte("new")))
		}
		for _, format := range []string{TarGzip, Zip} {
			_, err := tree.Write(t.Context(), t.TempDir(), Options{Format: format, Name: "a"})
			if name == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, name+" has changed since the audit")
			}
		}
	}
}
