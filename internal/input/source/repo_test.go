package source

import (
	"net/url"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
)

func TestParseRepo(t *testing.T) {
	for address, want := range map[string][2]string{
		"https://example.invalid/a/b.git":   {"https://example.invalid/a/b.git", ""},
		"https://token@example.invalid/a":   {"https://example.invalid/a", "https://token@example.invalid"},
		"ssh://git:pw@example.invalid:22/a": {"ssh://git@example.invalid:22/a", ""},
		"git@example.invalid:a/b.git":       {"git@example.invalid:a/b.git", ""},
		"/srv/git/../llama.git":             {"/srv/llama.git", ""},
	} {
		repo, credential, err := ParseRepo(address)
		require.NoError(t, err, address)
		assert.Equal(t, want, [2]string{repo, credential})
	}
	for _, address := range []string{
		"--upload-pack=x", "ext::x", "ftp://example.invalid/a", "user:pw@example.invalid/a",
		"https://example.invalid/a#main",
	} {
		_, _, err := ParseRepo(address)
		assert.Error(t, err, address)
	}
}

func TestNoPasswordSurvivesInARepoOrAnError(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		padding := rapid.StringMatching(`[ -~]{0,4}`)
		password := padding.Draw(t, "before") + "SECRET" + padding.Draw(t, "after")
		repo, _, err := ParseRepo("https://user:" + password + "@example.invalid/a.git")
		if err != nil {
			repo = err.Error()
		}
		assert.NotContains(t, repo, "SECRET")

		login := url.UserPassword("user", password).String()
		repo, credential, err := ParseRepo("https://" + login + "@example.invalid/a.git")
		require.NoError(t, err)
		assert.Equal(t, "https://example.invalid/a.git", repo)
		assert.Equal(t, "https://"+login+"@example.invalid", credential)
	})
}

func TestParseRefAcceptsOnlyWhatGitDoes(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		ref, err := ParseRef(rapid.StringMatching(`(a|b9|/|\.|-|@|\{|:|\*| |\.lock){1,5}`).Draw(t, "ref"))
		if err == nil {
			require.NoError(t, exec.Command("git", "check-ref-format", "refs/heads/"+ref).Run(), ref)
			assert.NotEqual(t, "-", ref[:1])
		}
	})
	ref, err := ParseRef("pull/24423")
	require.NoError(t, err)
	assert.Equal(t, "pull/24423/head", ref)
}

func TestSubmoduleRepo(t *testing.T) {
	for parent, want := range map[string]string{
		"https://example.invalid/org/sd.git": "https://example.invalid/org/ggml.git",
		"git@example.invalid:org/sd.git":     "git@example.invalid:org/ggml.git",
		"git@example.invalid:sd.git":         "git@example.invalid:ggml.git",
	} {
		repo, _, err := submoduleRepo(parent, "../ggml.git")
		require.NoError(t, err)
		assert.Equal(t, want, repo)
	}
	_, _, err := submoduleRepo("https://example.invalid/sd.git", "/srv/private.git")
	assert.ErrorContains(t, err, "this machine's disk")
}
