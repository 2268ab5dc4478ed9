package e2e

import (
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/images"
	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/step"
	"dagger/kiln/internal/step/checkout"
)

// The test runs the same step as Dagger, with the same locked git.
func TestHeavyGitInAContainerTrustsTheImagesCertificates(t *testing.T) {
	t.Parallel()
	source, served := smallLlama(t), t.TempDir()
	commit := testkit.Commit(t, source)
	require.NoError(t, os.Symlink(filepath.Join(source, ".git"), filepath.Join(served, "llama.git")))
	server := httptest.NewTLSServer(testkit.ServeGit(t, served, nil, nil).Config.Handler)
	defer server.Close()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	bundle := filepath.Join(testkit.Write(t, t.TempDir(), map[string]string{"ca.crt": string(certificate)}), "ca.crt")

	pin, err := step.Encode(&checkout.Pin{Engine: "llama", Repo: server.URL + "/llama.git", Ref: "main"})
	require.NoError(t, err)
	cacheEnv, dir := newCache(t)
	release, err := dir.Use()
	require.NoError(t, err)
	require.NoError(t, release())
	testkit.Write(t, dir.Work(0), map[string]string{plan.StepFile: string(pin)})
	path := "PATH=" + installLocked(t, images.Bootstrap.Name) + "/bin"
	log := kiln(plan.StepCommand, "llama ref").
		with(cacheEnv, path, "GIT_SSL_CAINFO=", "SSL_CERT_FILE="+bundle).run(t)
	assert.Contains(t, log, "is "+commit)
}
