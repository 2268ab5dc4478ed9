package python

import (
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/sys/files"
)

// fakePip returns a Pip whose Python interpreter is a shell script.
func fakePip(t *testing.T, script string) Pip {
	t.Helper()
	env := Env{Dir: t.TempDir()}
	require.NoError(t, files.Create(env.Bin("python"), strings.NewReader("#!/bin/sh\n"+script), 0o755))
	return Pip{Env: env}
}

func TestPipSearchesOnlyTheGivenLocations(t *testing.T) {
	const secure, plain = "https://a.invalid", "http://b.invalid:81"
	for index, want := range map[Index]string{
		{}:                                   "",
		{URL: secure}:                        "--index-url " + secure,
		{Extra: plain}:                       "--trusted-host b.invalid:81 --extra-index-url " + plain,
		{Wheelhouse: "/wheels"}:              "--find-links /wheels --no-index",
		{Wheelhouse: "/wheels", URL: secure}: "--index-url " + secure + " --find-links /wheels",
		{Wheelhouse: "/wheels", Extra: secure}: "--extra-index-url " + secure +
			" --find-links /wheels --index-url " + secure,
	} {
		command := Pip{Index: index, Cache: "/cache"}.Command("download")
		_, got, found := strings.Cut(strings.Join(command.Args, " "), "--cache-dir /cache")
		require.True(t, found)
		assert.Equal(t, want, strings.TrimSpace(got))
	}
}

func TestCredentialsReachPipOnlyThroughNetrc(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs in-memory files")
	}
	pip := fakePip(t, `cat "$NETRC"`)
	pip.Credentials = []string{"https://me:se%22cret@a.invalid:8443", "https://anonymous.invalid"}
	var output strings.Builder
	require.NoError(t, pip.Run(t.Context(), &output, "download"))
	assert.Equal(t, `machine a.invalid login "me" password "se\"cret"`+"\n", output.String())
	assert.NotContains(t, pip.Command("download").String(), "cret")
}

func TestPipFailureQuotesTheErrors(t *testing.T) {
	pip := fakePip(t, "echo Collecting torch; echo ERROR: No matching distribution; exit 1")
	err := pip.Run(t.Context(), io.Discard, "install")
	require.ErrorContains(t, err, "ERROR: No matching distribution\ncheck the version")
	assert.NotContains(t, err.Error(), "Collecting")
}

func TestInstallReturnsTheReportedPackagesSortedByName(t *testing.T) {
	pip := fakePip(t, "")
	testkit.Write(t, pip.Env.Dir, map[string]string{"pip-report.json": `{"install": [
		{"metadata": {"name": "torch", "version": "2"},
		 "download_info": {"archive_info": {"hashes": {"sha256": "aa"}}}},
		{"metadata": {"name": "sympy", "version": "1"}}
	]}`})
	installed, err := pip.Install(t.Context(), io.Discard, "torch")
	require.NoError(t, err)
	assert.Equal(t, []Installed{{"sympy", "1", ""}, {"torch", "2", "aa"}}, installed)
}
