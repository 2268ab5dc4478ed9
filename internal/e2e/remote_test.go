package e2e

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/e2e/testkit"
)

// awkwardPassword contains the characters that are special in a URL or in ccache's configuration.
const awkwardPassword = `p@ss w|o/r%d+#?"$`

type redis struct{ host, port string }

// startRedis closes the listener and starts a real Redis server at the listener's address.
func startRedis(t *testing.T, listener net.Listener) redis {
	t.Helper()
	host, port, err := net.SplitHostPort(listener.Addr().String())
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	server := cmd("redis-server", "--bind", host, "--port", port, "--save", "", "--requirepass", awkwardPassword).
		in(t.TempDir()).start(t)
	server.await(t, func() bool { return strings.Contains(server.log(t), "Ready to accept connections") })
	return redis{host, port}
}

func (r redis) url() string { return "redis://" + net.JoinHostPort(r.host, r.port) }

func (r redis) keys(t *testing.T) string {
	size := cmd("redis-cli", "-h", r.host, "-p", r.port, "dbsize").with("REDISCLI_AUTH=" + awkwardPassword).run(t)
	return strings.TrimSpace(size)
}

func loopback(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

// httpStore starts a minimal HTTP storage server for ccache, which requires a bearer token.
func httpStore(t *testing.T, token string) *httptest.Server {
	var entries sync.Map
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		entry, found := entries.Load(r.URL.Path)
		switch {
		case r.Header.Get("Authorization") != "Bearer "+token:
			w.WriteHeader(http.StatusUnauthorized)
		case r.Method == http.MethodPut:
			body, _ := io.ReadAll(r.Body)
			entries.Store(r.URL.Path, body)
		case found:
			_, _ = w.Write(entry.([]byte))
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	t.Cleanup(server.Close)
	return server
}

// remoteBuild builds the small ggml with the locked ccache, from an empty local cache unless warm is set.
func (s sandbox) remoteBuild(t *testing.T, warm bool, login string, flags ...string) (tree, log string) {
	t.Helper()
	if !warm {
		require.NoError(t, os.RemoveAll(s.cache.Ccache()))
	}
	build := kiln("build-ggml", "--source", s.source).withArgs(flags...)
	tree, log = build.with(s.cacheEnv, ccache.CredentialsVariable+"="+login).build(t)
	assert.NotContains(t, log, "p@ss")
	return tree, log
}

func TestHeavyRemotes(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	plain, _ := s.remoteBuild(t, false, "")

	t.Run("a read-only one is not written", func(t *testing.T) {
		server := startRedis(t, loopback(t))
		_, log := s.remoteBuild(t, false, ":"+awkwardPassword, "--ccache-remote", server.url(), "--ccache-read-only")
		assert.Contains(t, log, "C 0/2, C++ 0/1; 0 from the remote\n")
		assert.Equal(t, "0", server.keys(t))

		s.remoteBuild(t, true, "default:"+awkwardPassword, "--ccache-remote", server.url())
		_, log = s.remoteBuild(t, false, awkwardPassword, "--ccache-remote", server.url(), "--ccache-read-only")
		assert.Contains(t, log, "C 2/2, C++ 1/1; 3 from the remote\n")

		_, log = s.remoteBuild(t, false, "wrong", "--ccache-remote", server.url())
		assert.Contains(t, log, "which failed 3 times: check its address and credentials")
	})
	t.Run("HTTP", func(t *testing.T) {
		address := httpStore(t, awkwardPassword).URL + "/cache|layout=bazel"
		s.remoteBuild(t, false, awkwardPassword, "--ccache-remote", address)
		tree, log := s.remoteBuild(t, false, awkwardPassword, "--ccache-remote", address)
		assert.Contains(t, log, "C 2/2, C++ 1/1; 3 from the remote\n")
		assert.Equal(t, readManifest(t, plain), readManifest(t, tree))
	})
	t.Run("a broken one fails no build", func(t *testing.T) {
		closed := loopback(t)
		require.NoError(t, closed.Close())
		page := strings.Repeat("<p>Sign in to use this network.</p>", 9)
		portal := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, page)
		}))
		defer portal.Close()
		refusing := "redis://" + closed.Addr().String()
		silent := "redis://" + loopback(t).Addr().String() + "|operation-timeout=100"
		for _, address := range []string{refusing, silent} {
			tree, log := s.remoteBuild(t, false, "", "--ccache-remote", address)
			assert.Contains(t, log, "0 from the remote, which failed", address)
			assert.Equal(t, readManifest(t, plain), readManifest(t, tree))
		}
		tree, _ := s.remoteBuild(t, false, "", "--ccache-remote", portal.URL)
		assert.Equal(t, readManifest(t, plain), readManifest(t, tree))

		// ccache keeps such a response until the compile ends, so a stopped build leaves it in the local cache.
		entries, err := ccache.Store(s.cache.Ccache()).Entries()
		require.NoError(t, err)
		require.NotEmpty(t, entries)
		for _, entry := range entries {
			testkit.Write(t, s.cache.Ccache(), map[string]string{entry.Name: page})
		}
		tree, _ = s.remoteBuild(t, true, "", "--ccache-remote", portal.URL)
		assert.Equal(t, readManifest(t, plain), readManifest(t, tree))
	})
}

func TestBadRemoteIsRefusedWithoutRepeatingItsPassword(t *testing.T) {
	t.Parallel()
	const remote = "rediss://:s3cret@127.0.0.1"
	build := kiln("build-ggml", "--ccache-remote", remote, "--ccache-size", "5", "-o", t.TempDir())
	log := build.with(stubMicromamba(t)).fail(t)
	assert.Equal(t, `kiln: this request cannot be built
  --ccache-size: invalid size "5": give one of 1kB or more with its unit, such as 500MB or 5GB
  --ccache-remote: ccache has no TLS: reach the server over a private network or a tunnel, with redis:// or http://
`, log)
}

func TestHeavySlowRemoteIsAbandoned(t *testing.T) {
	t.Parallel()
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for r.Context().Err() == nil {
			_, _ = io.WriteString(w, "x")
			w.(http.Flusher).Flush()
			time.Sleep(100 * time.Millisecond)
		}
	}))
	defer slow.Close()
	tree, log := newSandbox(t).remoteBuild(t, false, "", "--ccache-remote", slow.URL+"|operation-timeout=2000")
	assert.Contains(t, log, "the remote was given up as too slow")
	verifiedFiles(t, tree)
}
