package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/manifest"
)

func TestEditedOutputStopsTheBuildUnlessForced(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	s := newSandbox(t)
	testkit.Write(t, s.out, map[string]string{".gitkeep": ""})
	s.buildSource().run(t)
	kiln("verify", s.out).run(t)
	appendTo(t, s.out, "include/ggml.h", "// my patch")
	log := s.buildSource().fail(t)
	assert.Equal(t, log, finalError(t, log), "no step has started")
	assert.Contains(t, log, "in include/ggml.h: save them and add --force")
	assert.Contains(t, testkit.Read(t, s.out, "include/ggml.h"), "my patch")

	s.buildSource("--force", "-j4").run(t)
	assert.NotContains(t, testkit.Read(t, s.out, "include/ggml.h"), "my patch")
	assert.FileExists(t, filepath.Join(s.out, ".gitkeep"))

	s.out = filepath.Join(s.cache.WorkRoot(), "0")
	assert.Contains(t, s.buildSource().fail(t), "lies in a part of it that kiln empties")
}

func TestOutputCanBeABindMount(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	s, host := newSandbox(t), t.TempDir()
	require.NoError(t, os.Mkdir(s.out, 0o755))
	for library, flags := range map[string][]string{"libggml.a": nil, "libggml.so": {"--shared"}} {
		const script = `mount --bind "$0" "$1" && shift && exec "$@"`
		s.buildSource(flags...).under("unshare", "--map-root-user", "--mount", "sh", "-c", script, host, s.out).run(t)
		verifiedFiles(t, host)
		assert.FileExists(t, filepath.Join(host, "lib", library))
	}
}

func TestPermissionErrorsAreReportedBeforeAnyWork(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	s := newSandbox(t)
	asUser := func(c command) command { return c.under("unshare", "--map-user=4321", "--map-group=4321") }
	testkit.Write(t, s.source, map[string]string{".env": "TOKEN=1", "notes": ""})
	require.NoError(t, os.Chmod(filepath.Join(s.source, ".env"), 0))
	asUser(s.buildSource()).run(t)

	require.NoError(t, os.Chmod(filepath.Join(s.source, "notes"), 0))
	assert.Contains(t, asUser(s.buildSource()).fail(t), "notes cannot be read: change its owner or its mode")

	library := filepath.Join(s.out, "lib", "libggml.a")
	require.NoError(t, os.Chmod(library, 0))
	assert.Regexp(t, `failed +files\n +lib/libggml.a: .*permission denied`, asUser(kiln("verify", s.out)).fail(t))
	require.NoError(t, os.Chmod(library, 0o644))

	require.NoError(t, os.Chmod(filepath.Dir(library), 0o555))
	log := asUser(s.buildSource()).fail(t)
	require.NoError(t, os.Chmod(filepath.Dir(library), 0o755))
	assert.Equal(t, log, finalError(t, log), "no step has started")
	assert.Contains(t, log, "lib cannot be written (permission denied): change its owner")
}

func TestReproduceKeepsAnOriginalThatDiffers(t *testing.T) {
	t.Parallel()
	tree, _ := kiln("build-ggml", "--source", smallGGML()).build(t)
	appendTo(t, tree, "include/ggml.h", "// as some other build gave it")
	require.NoError(t, readManifest(t, tree).Write(tree))
	before := verifiedFiles(t, tree)
	log := kiln("reproduce", tree, "--source", smallGGML(), "--force", "-o", tree).fail(t)
	assert.Contains(t, log, "kept     the original")
	assert.Contains(t, finalError(t, log), "include/ggml.h differs")
	assert.Equal(t, before, verifiedFiles(t, tree))
}

func TestVerifyFailsOnALibraryThatItCannotRead(t *testing.T) {
	t.Parallel()
	tree, _ := kiln("build-ggml", "--source", smallGGML(), "--shared").build(t)
	const name = "lib/libggml.so.0.1.0"
	whole, m := testkit.Read(t, tree, name), readManifest(t, tree)
	for _, content := range []string{whole[:300], whole[:len(whole)-1], "", "INPUT(libother.so)"} {
		testkit.Write(t, tree, map[string]string{name: content})
		require.NoError(t, m.Write(tree))
		assert.Contains(t, failedChecks(t, tree)["files"], name+": ")
	}
}

func TestVerifyReportsSymlinksLostInAZip(t *testing.T) {
	t.Parallel()
	tree, _ := kiln("build-ggml", "--source", smallGGML(), "--shared").build(t)
	unzipped := t.TempDir()
	for _, name := range testkit.List(t, tree) {
		testkit.Write(t, unzipped, map[string]string{name: testkit.Read(t, tree, name)})
	}
	log := kiln("verify", unzipped).fail(t)
	assert.Regexp(t, `has lost its symbolic links.* pack the original with tar`, log)
	assert.Len(t, failedChecks(t, unzipped), 1)
}

func TestEditorsFilesAreNotShipped(t *testing.T) {
	t.Parallel()
	clean, _ := kiln("build-llama", "--source", smallLlama(t)).build(t)
	source := testkit.Write(t, smallLlama(t), map[string]string{
		"include/._llama.h": "junk", "licenses/.DS_Store": "junk", "LICENSE~": "junk",
		".venv/lib/a.h": "", "big.pth": "",
	})
	require.NoError(t, os.Symlink("me@host.1:2", filepath.Join(source, "common", ".#common.h")))
	tree, _ := kiln("build-llama", "--source", source).build(t)
	assert.Equal(t, testkit.Read(t, clean, manifest.Path), testkit.Read(t, tree, manifest.Path))

	// Editor files are also left out when they are committed.
	testkit.Commit(t, source)
	tree, _ = kiln("build-llama", "--repo", source, "--ref", "main").build(t)
	assert.Equal(t, strings.Join(testkit.List(t, clean), "\n"), strings.Join(testkit.List(t, tree), "\n"))
}
