package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/manifest"
)

// merge builds each variant, and copies it over the earlier ones as Dagger's -o does.
func merge(t *testing.T, build command, variants ...[]string) string {
	t.Helper()
	merged := t.TempDir()
	for _, flags := range variants {
		tree, _ := build.withArgs(flags...).build(t)
		cmd("cp", "--archive", "--remove-destination", tree+"/.", merged).run(t)
	}
	return merged
}

func TestStaticTreeOverASharedTreeLinksItsOwnLibraries(t *testing.T) {
	t.Parallel()
	c := consumer{tree: merge(t, kiln("build-llama", "--source", smallLlama(t)), []string{"--shared"}, nil)}
	require.FileExists(t, filepath.Join(c.tree, "lib", "libllama.so"))
	source := testdata("consumers", "llama.c")
	for _, exe := range []string{c.viaPkgConfig(t, source, "llama"), c.viaCMake(t, source, "llama")} {
		assert.NotRegexp(t, `lib(llama|ggml)`, cmd("readelf", "--dynamic", exe).run(t))
		assert.Contains(t, cmd(exe).run(t), "square 9")
	}
}

func TestHeavyDLLsOverAStaticTreeLinkThroughTheirImportLibraries(t *testing.T) {
	t.Parallel()
	build := kiln("build-llama", "--source", smallLlama(t)).withArgs(forWindows...)
	c := windowsConsumer(t, merge(t, build, nil, []string{"--shared"}))
	assert.Contains(t, importedDLLs(t, c.viaPkgConfig(t, testdata("consumers", "llama.c"), "llama")), "llama.dll")
}

func TestStaticTreeNeedsNoSymbolicLinkButRefusesAnotherLibraryInItsPlace(t *testing.T) {
	t.Parallel()
	tree, _ := kiln("build-ggml", "--source", smallGGML()).build(t)
	copied := filepath.Join(t.TempDir(), "artifact")
	cmd("cp", "--recursive", "--dereference", tree, copied).run(t)
	kiln("verify", copied).run(t)
	testkit.Write(t, copied, map[string]string{manifest.LinkDir + "/libggml.a": "!<arch>\n"})
	assert.Contains(t, kiln("verify", copied).fail(t), manifest.LinkDir+"/libggml.a")

	require.NoError(t, os.RemoveAll(filepath.Join(tree, manifest.LinkDir)))
	kiln("verify", tree, "--run").run(t)
}
