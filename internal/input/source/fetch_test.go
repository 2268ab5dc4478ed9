package source

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/sys/proc"
)

func newGit(t *testing.T) (Git, *bytes.Buffer) {
	var log bytes.Buffer
	return Git{Cache: t.TempDir(), FirstDelay: time.Millisecond, Log: proc.NewLog(&log, "test")}, &log
}

func none(string) bool { return false }

func commit(t *testing.T, repo, text string) string {
	return testkit.Commit(t, testkit.Write(t, repo, map[string]string{"file": text}))
}

func TestEveryKindOfRefGivesItsOwnFiles(t *testing.T) {
	repo, want := t.TempDir(), map[string]string{}
	want[commit(t, repo, "old")] = "old"
	for ref, mark := range map[string][]string{
		"b1":          {"tag", "b1"},
		"v1.0":        {"tag", "--annotate", "--message=release", "v1.0"},
		"fix/one":     {"branch", "fix/one"},
		"pull/7/head": {"update-ref", "refs/pull/7/head", "HEAD"},
	} {
		commit(t, repo, ref)
		testkit.Git(t, repo, mark...)
		want[ref] = ref
	}
	commit(t, repo, "newest")
	testkit.Git(t, repo, "branch", "other/b1")
	want["main"] = "newest"

	g, _ := newGit(t)
	for ref, text := range want {
		got, err := g.Resolve(t.Context(), repo, ref)
		require.NoError(t, err)
		assert.Equal(t, testkit.Git(t, repo, "rev-parse", ref+"^{commit}"), got)
		dst := filepath.Join(t.TempDir(), "checkout")
		_, err = g.Checkout(t.Context(), repo, got, dst, none)
		require.NoError(t, err)
		assert.Equal(t, []string{"file"}, testkit.List(t, dst))
		assert.Equal(t, text, testkit.Read(t, dst, "file"))
	}

	_, err := g.Resolve(t.Context(), repo, "b2")
	require.ErrorContains(t, err, "has no tag, branch or pull request b2")
	_, err = g.Resolve(t.Context(), repo, "#123")
	require.ErrorContains(t, err, "give pull/123/head")
	_, err = g.Resolve(t.Context(), repo, "1ceb5bd")
	require.ErrorContains(t, err, "no unique commit with that prefix")
	served := testkit.ServeGit(t, filepath.Dir(repo), nil, nil).URL + "/" + filepath.Base(repo)
	_, err = g.Resolve(t.Context(), served, "1ceb5bd")
	require.ErrorContains(t, err, "give all 40 digits")
	_, err = g.Checkout(t.Context(), repo, strings.Repeat("1", 40), t.TempDir(), none)
	assert.ErrorContains(t, err, "check that this repository has the commit")
}

func TestUsersGitSettingsDoNotChangeACheckout(t *testing.T) {
	repo := t.TempDir()
	home := testkit.Write(t, t.TempDir(), map[string]string{".gitconfig": "[core]\nautocrlf = true\n"})
	head := commit(t, repo, "line\n")
	t.Setenv("HOME", home)
	t.Setenv("GIT_DIR", filepath.Join(home, "another-repository"))
	g, _ := newGit(t)
	dst := t.TempDir()
	_, err := g.Checkout(t.Context(), repo, head, dst, none)
	require.NoError(t, err)
	assert.Equal(t, "line\n", testkit.Read(t, dst, "file"))
}

func TestFetchGetsFiveTriesWithBackOff(t *testing.T) {
	root := t.TempDir()
	head := commit(t, filepath.Join(root, "repo"), "text")
	var failures atomic.Int32
	repo := testkit.ServeGit(t, root, nil, func(w http.ResponseWriter, _ *http.Request) bool {
		if failures.Add(-1) < 0 {
			return true
		}
		w.WriteHeader(http.StatusServiceUnavailable)
		return false
	}).URL + "/repo"

	g, log := newGit(t)
	failures.Store(4)
	_, err := g.Checkout(t.Context(), repo, head, t.TempDir(), none)
	require.NoError(t, err)
	assert.Regexp(t, `(?s)again in 1ms.*again in 2ms.*again in 4ms.*again in 8ms`, log.String())
	_, err = g.Resolve(t.Context(), repo, "main")
	require.NoError(t, err)

	failures.Store(100)
	_, err = g.Resolve(t.Context(), repo, "main")
	require.ErrorContains(t, err, "it last pointed to "+head)
	assert.EqualValues(t, 95, failures.Load())

	_, err = g.Checkout(t.Context(), repo, head, t.TempDir(), none)
	require.NoError(t, err)
	assert.EqualValues(t, 95, failures.Load(), "a known commit needs no request")
}

func TestCredentialsWorkAndAreNeverStoredOrLogged(t *testing.T) {
	root := t.TempDir()
	head := commit(t, filepath.Join(root, "repo"), "text")
	address := testkit.ServeGit(t, root, nil, testkit.Login("SECRET-token", "")).URL + "/repo"
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	for login, works := range map[string]bool{"SECRET-token": true, "user:SECRET%2Fwrong": false} {
		repo, credential, err := ParseRepo(strings.Replace(address, "//", "//"+login+"@", 1))
		require.NoError(t, err)
		g, log := newGit(t)
		g.Credentials = []string{credential}
		_, err = g.Checkout(t.Context(), repo, head, t.TempDir(), none)
		if works {
			require.NoError(t, err)
		} else {
			require.ErrorContains(t, err, "Authentication failed")
			assert.NotContains(t, err.Error(), "SECRET")
			assert.NotContains(t, log.String(), "trying again")
		}
		assert.NotContains(t, log.String(), "SECRET")
		assert.Empty(t, testkit.List(t, temp))
		for _, name := range testkit.List(t, g.Cache) {
			assert.NotContains(t, testkit.Read(t, g.Cache, name), "SECRET")
		}
	}
}

func TestOnlyWantedSubmodulesAreFetched(t *testing.T) {
	root := t.TempDir()
	parent := func(name string, links map[string][2]string) string {
		repo, modules := filepath.Join(root, name), ""
		for path, link := range links {
			modules += "[submodule \"name of " + path + "\"]\nurl = " + link[0] + "\npath = " + path + "\n"
			require.NoError(t, os.MkdirAll(filepath.Join(repo, path), 0o755))
		}
		testkit.Commit(t, testkit.Write(t, repo, map[string]string{".gitmodules": modules}))
		for path, link := range links {
			testkit.Git(t, repo, "update-index", "--add", "--cacheinfo", "160000", link[1], path)
		}
		return testkit.Commit(t, repo)
	}
	inner := commit(t, filepath.Join(root, "inner"), "pinned")
	commit(t, filepath.Join(root, "inner"), "later")
	ggml := parent("ggml", map[string][2]string{"deep/inner": {"../inner", inner}})
	head := parent("sd", map[string][2]string{"ggml": {"../ggml", ggml}, "frontend": {"../is-not-there", inner}})

	g, _ := newGit(t)
	dst := t.TempDir()
	wanted := func(path string) bool { return strings.HasPrefix(path, "ggml") }
	taken, err := g.Checkout(t.Context(), filepath.Join(root, "sd"), head, dst, wanted)
	require.NoError(t, err)
	assert.Equal(t, []Origin{
		{Name: "ggml", Repo: filepath.Join(root, "ggml"), Commit: ggml},
		{Name: "ggml/deep/inner", Repo: filepath.Join(root, "inner"), Commit: inner},
	}, taken)
	assert.Equal(t, []string{".gitmodules", "ggml/.gitmodules", "ggml/deep/inner/file"}, testkit.List(t, dst))
	assert.Equal(t, "pinned", testkit.Read(t, dst, "ggml/deep/inner/file"))
}
