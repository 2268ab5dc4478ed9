package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/output/manifest"
)

// withToken adds the credentials of the user "ci" to a URL.
func withToken(url, token string) string { return strings.Replace(url, "//", "//ci:"+token+"@", 1) }

func TestBuildFromAPrivateRepository(t *testing.T) {
	t.Parallel()
	const token = "tok3n-s3cret"
	work, served := smallLlama(t), t.TempDir()
	first := testkit.Commit(t, work)
	testkit.Git(t, work, "tag", "b7001")
	testkit.Git(t, served, "clone", "--quiet", "--bare", work, "llama.git")
	server := testkit.ServeGit(t, served, nil, testkit.Login("ci", token))
	address := server.URL + "/llama.git"
	build := func(ref string) (string, manifest.Source) {
		tree, log := kiln("build-llama", "--server", "--repo", withToken(address, token), "--ref", ref).build(t)
		assert.NotContains(t, log, token)
		checkTree(t, tree, token)
		return tree, readManifest(t, tree).Sources[0]
	}

	tree, origin := build("b7001")
	want := manifest.Source{Name: "llama.cpp", Repo: address, Ref: "b7001", Commit: first, Tags: []string{"b7001"}}
	assert.Equal(t, want, origin)
	c := consumer{tree: tree}
	exe := c.viaPkgConfig(t, testdata("consumers", "llama-all.cpp"), "server-context", "cpp-httplib")
	assert.Contains(t, c.run(t, exe), "build b7001-"+first[:9])

	for range 2 {
		head := testkit.Commit(t, work)
		testkit.Git(t, work, "push", "--quiet", filepath.Join(served, "llama.git"), "HEAD:refs/pull/24423/head")
		_, origin = build("pull/24423/head")
		assert.Equal(t, head, origin.Commit)
	}

	server.Close()
	_, origin = build(first)
	assert.Equal(t, first, origin.Commit, "a known commit needs no network")
}

func TestUsersSourceIsOnlyRead(t *testing.T) {
	t.Parallel()
	dir := smallLlama(t)
	appendTo(t, dir, "CMakeLists.txt", `file(WRITE "${CMAKE_SOURCE_DIR}/written-while-configuring" "")`)
	before, err := manifest.Scan(dir)
	require.NoError(t, err)
	kiln("build-llama", "--source", dir).build(t)
	after, err := manifest.Scan(dir)
	require.NoError(t, err)
	assert.Equal(t, before, after)
}

func TestOutputInsideTheSourceIsNotTreatedAsSource(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	dir := smallLlama(t)
	build := kiln("build-llama", "--source", ".", "-o", "out").in(dir)
	build.run(t)
	first := testkit.Read(t, dir, "out", manifest.Path)
	build.run(t)
	assert.Equal(t, first, testkit.Read(t, dir, "out", manifest.Path))
}

func TestHeavyInstalledKilnWorksOutsideTheCheckout(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	clone, bin := cloneOfKiln(t), t.TempDir()
	cmd("go", "install", "./cmd/kiln").with("GOBIN=" + bin).in(clone).run(t)
	cmd("rm", "-rf", clone).run(t)
	installed := kiln("build-llama", "--source", smallLlama(t)).in(t.TempDir())
	installed.args[0] = filepath.Join(bin, "kiln")
	tree, _ := installed.build(t)
	consumer{tree: tree}.expect(t, "square 9", testdata("consumers", "llama.c"), "llama")
}

// cloneOfKiln returns a repository with the checkout's files, except the ignored files such as generated code.
func cloneOfKiln(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "kiln")
	_, err := source.Snapshot(repo, dir, source.Ignored)
	require.NoError(t, err)
	testkit.Commit(t, dir)
	testkit.Git(t, dir, "clean", "--quiet", "-dfX")
	return dir
}
