package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/images"
	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/sys/cache"
	"dagger/kiln/internal/sys/files"
)

// twoBuilders differ in everything that must not affect the output: directory, cache, time, umask, locale, user and job
// count.
type twoBuilders struct {
	cacheEnvs [2]string
	caches    [2]cache.Dir
}

func newTwoBuilders(t *testing.T) (b twoBuilders) {
	t.Helper()
	b.cacheEnvs[0], b.caches[0] = newCache(t)
	b.cacheEnvs[1], b.caches[1] = newCache(t, "with-a-longer-name-")
	return b
}

// checkIdentical builds source on both builders with empty ccaches, and compares the outputs. checkIdentical returns
// the log of the second build.
func (b twoBuilders) checkIdentical(t *testing.T, source string, args ...string) string {
	t.Helper()
	for _, dir := range b.caches {
		require.NoError(t, os.RemoveAll(dir.Ccache()))
	}
	build := kiln(args...)
	first, _ := build.withArgs("--source", source, "--jobs", "3").with(b.cacheEnvs[0], "LC_ALL=C", "TZ=UTC").build(t)

	moved, second := filepath.Join(t.TempDir(), "élsewhere", "src"), filepath.Join(t.TempDir(), "out")
	require.NoError(t, os.CopyFS(moved, os.DirFS(source)))
	longAgo := time.Date(2001, 2, 3, 4, 5, 6, 0, time.UTC)
	for _, name := range testkit.List(t, moved) {
		require.NoError(t, os.Chtimes(filepath.Join(moved, name), time.Time{}, longAgo))
	}
	other := build.withArgs("--source", ".", "--jobs", "2", "-o", second).in(moved).
		with(b.cacheEnvs[1], "LC_ALL=C.UTF-8", "LANG=tr_TR.UTF-8", "TZ=Pacific/Chatham").
		with("USER=other", "SOURCE_DATE_EPOCH=1234567890").
		under("sh", "-c", `umask 077 && exec "$@"`, "sh")
	process := other.exec(t)
	// In a new user namespace, the same user has a different ID and is not root.
	process.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: 4321, HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: 4321, HostID: os.Getgid(), Size: 1}},
	}
	log, err := process.CombinedOutput()
	require.NoError(t, err, "%s", log)
	assert.Empty(t, manifest.Differences(readManifest(t, first).Files, readManifest(t, second).Files))
	assert.Equal(t, testkit.Read(t, first, manifest.Path), testkit.Read(t, second, manifest.Path))
	return string(log)
}

func TestHeavyTwoColdBuildsThatDifferInEveryWayAreIdentical(t *testing.T) {
	t.Parallel()
	b := newTwoBuilders(t)
	source, args := smallLlama(t), []string{"build-llama", "--cuda", "--gpu-archs", "80"}
	assert.Contains(t, b.checkIdentical(t, source, args...), "ccache hits: C 0/2, C++ 0/1, CUDA 0/1")

	require.NoError(t, os.RemoveAll(b.caches[0].Ccache()))
	require.NoError(t, os.Rename(b.caches[1].Ccache(), b.caches[0].Ccache()))
	_, log := kiln(append(args, "--source", source)...).with(b.cacheEnvs[0]).build(t)
	assert.Contains(t, log, "ccache hits: C 2/2, C++ 1/1, CUDA 1/1", "from another directory's objects")
	assert.Contains(t, log, "ccache hits: C++ 6/6")
}

func TestReproduceTakesTheRecordedCommitAndAsksFirst(t *testing.T) {
	t.Parallel()
	work, served := smallLlama(t), t.TempDir()
	commit := testkit.Commit(t, work)
	testkit.Git(t, work, "tag", "b7001")
	require.NoError(t, os.Symlink(filepath.Join(work, ".git"), filepath.Join(served, "llama.git")))
	address := testkit.ServeGit(t, served, nil, nil).URL + "/llama.git"
	tree, _ := kiln("build-llama", "--repo", address, "--ref", "b7001", "--cmake-args", "-DNOTE='a b'").build(t)
	appendTo(t, work, "src/llama.cpp", "int later;")
	testkit.Commit(t, work)
	testkit.Git(t, work, "tag", "--force", "b7001")

	path := filepath.Join(tree, manifest.Path)
	cacheEnv, unused := newCache(t)
	log := kiln("reproduce", path).with(cacheEnv).fail(t)
	assert.Contains(t, log, "fetch and build "+commit+" of "+address)
	assert.Contains(t, log, "pass on '-DNOTE=a b'")
	assert.Contains(t, finalError(t, log), "add --yes")
	assert.NoDirExists(t, unused.Git())

	process := kiln("reproduce", path).exec(t)
	process.Stdin = strings.NewReader("y\n")
	out, err := process.Output()
	require.NoError(t, err)
	assert.Equal(t, "identical\n", string(out))
}

func TestHeavyReproduceChecksADirectoryAndUsesTheRecordedLock(t *testing.T) {
	t.Parallel()
	tree, _ := kiln("build-ggml", "--source", smallGGML()).build(t)
	assert.Contains(t, kiln("reproduce", tree).fail(t), "--source: the original was built from the user's own copy")
	changed := overlay(t, "ggml-small")
	appendTo(t, changed, "src/ggml.c", "int changed;")
	refusal := kiln("reproduce", tree, "--source", changed).fail(t)
	assert.Contains(t, refusal, "give the directory that the original was built from")

	// Simulate a manifest from a release whose lock had one package fewer.
	m, older := readManifest(t, tree), filepath.Join(t.TempDir(), "older")
	m.Toolchain.Lock.Packages = slices.DeleteFunc(m.Toolchain.Lock.Packages, func(p images.Package) bool {
		return p.Name == "ca-certificates"
	})
	require.NoError(t, files.WriteJSON(filepath.Join(tree, manifest.Path), m))
	log := kiln("reproduce", tree, "--source", smallGGML(), "--yes", "-o", older).fail(t)
	assert.Contains(t, log, "install the manifest's own lock cpu")
	assert.Regexp(t, `not identical\n  share/kiln/sbom.cdx.json differs\ncheck`, finalError(t, log))
	assert.Equal(t, m.Toolchain, readManifest(t, older).Toolchain)
	assert.DirExists(t, filepath.Join(sharedCache.Toolchains(), m.Toolchain.Lock.ID()))
	assert.Contains(t, kiln("reproduce", older, "--source", smallGGML(), "--yes").run(t), "\nidentical\n")
}
