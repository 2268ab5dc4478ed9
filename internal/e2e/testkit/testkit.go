// Package testkit has the helpers that the tests of several packages share.
package testkit

import (
	"flag"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/sys/files"
)

// Property checks a property on the same random inputs each time, unless -rapid.seed is set.
func Property(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		require.NoError(t, flag.Set("rapid.seed", "20261225"))
	}
	rapid.Check(t, property)
}

// Write writes files and returns dir. contents maps paths relative to dir to the text of each file.
func Write(t testing.TB, dir string, contents map[string]string) string {
	t.Helper()
	for name, text := range contents {
		require.NoError(t, files.Write(filepath.Join(dir, name), []byte(text)))
	}
	return dir
}

// Read returns a file's text.
func Read(t testing.TB, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(data)
}

// List returns the paths of the files below dir.
func List(t testing.TB, dir string) []string {
	t.Helper()
	names, err := files.List(os.DirFS(dir))
	require.NoError(t, err)
	return names
}

// Git runs git in dir, without the system's or the user's configuration, and returns git's output.
func Git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	options := []string{"-C", dir, "-c", "user.name=kiln tests", "-c", "user.email=tests@example.invalid"}
	cmd := exec.Command("git", append(options, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return strings.TrimSpace(string(out))
}

// Commit commits everything in dir to the branch main, and returns the commit hash. Commit runs `git init` first.
func Commit(t testing.TB, dir string) string {
	t.Helper()
	Git(t, dir, "init", "--quiet", "--initial-branch=main")
	Git(t, dir, "add", "--all")
	Git(t, dir, "commit", "--quiet", "--allow-empty", "--message=change")
	return Git(t, dir, "rev-parse", "HEAD")
}

// Gate reports whether a request may go on to the server. A gate that returns false writes the response itself.
type Gate func(http.ResponseWriter, *http.Request) bool

// ServeGit serves the repositories below root over HTTP. A nil listener means loopback, and a nil gate allows
// every request.
func ServeGit(t testing.TB, root string, listener net.Listener, gate Gate) *httptest.Server {
	t.Helper()
	git, err := exec.LookPath("git")
	require.NoError(t, err)
	backend := &cgi.Handler{
		Path: git,
		Args: []string{"http-backend"},
		Env:  []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"},
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if gate == nil || gate(w, r) {
			backend.ServeHTTP(w, r)
		}
	}))
	if listener != nil {
		require.NoError(t, server.Listener.Close())
		server.Listener = listener
	}
	server.Start()
	t.Cleanup(server.Close)
	return server
}

// Login returns a gate that allows one user, through HTTP basic authentication.
func Login(user, password string) Gate {
	return func(w http.ResponseWriter, r *http.Request) bool {
		if gotUser, gotPassword, _ := r.BasicAuth(); gotUser == user && gotPassword == password {
			return true
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		w.WriteHeader(http.StatusUnauthorized)
		return false
	}
}
