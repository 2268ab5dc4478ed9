package e2e

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"

	"dagger/kiln/internal/e2e/testkit"
)

func TestDebianSourceFallsBackToTheSnapshotArchive(t *testing.T) {
	skipIfShort(t, "apt")
	t.Parallel()
	dir := testkit.Write(t, t.TempDir(), map[string]string{"x-1/README": "x"})
	cmd("tar", "-czf", "x.tar.gz", "x-1").in(dir).run(t)
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte(testkit.Read(t, dir, "x.tar.gz"))))
	served := regexp.MustCompile(`^/(current|snapshot/\d{8}T\d{6}Z)/pool/main/x/x.tar.gz$`)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !served.MatchString(r.URL.Path) {
			http.NotFound(w, r)
			return
		}
		http.ServeFile(w, r, filepath.Join(dir, "x.tar.gz"))
	}))
	t.Cleanup(server.Close)
	snapshot := server.URL + "/snapshot/@SNAPSHOTID@/"

	// This apt reads none of the machine's settings, has no sources, and knows only the given address.
	fetch := func(aptKnows, hash string, env ...string) (command, string) {
		etc := t.TempDir()
		testkit.Write(t, etc, map[string]string{"sources.list": "", "config": fmt.Sprintf(
			`Dir::Etc %q; Acquire::http::Proxy "DIRECT"; Acquire::Snapshots::URI::Origin::Debian %q;`, etc, aptKnows)})
		out := filepath.Join(t.TempDir(), "x")
		return cmd(filepath.Join(repo, ".ci", "scripts", "debian-source.sh"), "x/x.tar.gz", hash, out).
			with("APT_CONFIG="+filepath.Join(etc, "config"), "DEBIAN_MIRROR=", "DEBIAN_SNAPSHOT=").with(env...), out
	}
	dropped := "DEBIAN_MIRROR=" + server.URL + "/dropped"
	for name, c := range map[string]struct {
		aptKnows string
		env      []string
	}{
		"the mirror has the file":          {"", []string{"DEBIAN_MIRROR=" + server.URL + "/current"}},
		"the mirror has dropped the file":  {snapshot, []string{dropped}},
		"an older apt":                     {"", []string{dropped, "DEBIAN_SNAPSHOT=" + snapshot}},
		"a fork's pull request, on Ubuntu": {snapshot, nil},
	} {
		script, out := fetch(c.aptKnows, hash, c.env...)
		script.run(t)
		assert.FileExists(t, filepath.Join(out, "README"), name)
	}
	script, _ := fetch("", hash, dropped)
	assert.Contains(t, script.fail(t), "set DEBIAN_SNAPSHOT")
	script, out := fetch(snapshot, fmt.Sprintf("%064d", 0), dropped)
	assert.Contains(t, script.fail(t), "Hash Sum mismatch")
	assert.NoDirExists(t, out)
}
