package ccache

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
)

func TestAnyPasswordStaysOneWordOfTheAddress(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		password := "x" + rapid.String().Draw(t, "password") + "x"
		scheme := rapid.SampledFrom([]string{"redis", "http"}).Draw(t, "scheme")
		want := &url.URL{Scheme: scheme, User: url.UserPassword("ci", password), Host: "cache:81", Path: "/3"}
		settings := Settings{Remote: scheme + "://cache:81/3", Credentials: "ci:" + password}
		if rapid.Bool().Draw(t, "in the address") {
			settings = Settings{Remote: want.String()}
		}
		storage, err := settings.remoteStorage()
		require.NoError(t, err)
		words := strings.FieldsFunc(storage, func(c rune) bool { return strings.ContainsRune("| \t\n", c) })
		require.Len(t, words, 2)
		u, err := url.Parse(words[0])
		require.NoError(t, err)
		assert.Equal(t, want, u)
	})
}

func TestRemoteStorage(t *testing.T) {
	for settings, want := range map[Settings]string{
		{Remote: "redis://:word@cache/"}:                     "redis://word@cache|connect-timeout=2000",
		{Remote: "redis://[::1]:7", Credentials: ":a:b\n"}:   "redis://default:a%3Ab@[::1]:7|connect-timeout=2000",
		{Remote: "http://cache/a/b", ReadOnly: true}:         "http://cache/a/b|connect-timeout=2000|read-only=true",
		{Remote: "http://a:old@cache", Credentials: "b:new"}: "http://b:new@cache|connect-timeout=2000",

		{Remote: "http://token@cache|layout=flat"}: "http://cache|connect-timeout=2000|layout=flat|bearer-token=token",
	} {
		got, err := settings.remoteStorage()
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, bad := range []string{
		"cache:6379", "redis://", "redis://secret@cache:0", "redis://cache:70000", "redis://cache/one",
		"file:///a", "https://secret@cache", "http://cache/a b", "http://cache?secret", "http://cache|helper=secret",
		"http://cache|connect-timeout=2s", "redis://a:secret%@cache",
	} {
		_, err := Settings{Remote: bad}.remoteStorage()
		require.Error(t, err, bad)
		assert.NotContains(t, err.Error(), "secret")
	}
}
