package audit

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/manifest"
)

func TestABuildPathIsSeenWhereverItFallsBetweenTwoReads(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		pieces := rapid.IntRange(1, 2).Draw(t, "pieces")
		before := strings.Repeat("\x00", 60<<10*pieces+rapid.IntRange(-100, 4200).Draw(t, "more"))
		for text, want := range map[string]string{
			"/here/own":                         "/here/own",
			"-I/home/a/kiln/work/3/src/ggml":    "/home/a/kiln/work/3/src/",
			"/home/a/kiln/work/3/src/ggml":      "/home/a/kiln/work/3/src/",
			"/kiln/toolchains/cpu-0123456789ab": "/kiln/toolchains/cpu-0123456789ab",
			"../../toolchains/cpu-0123456789ab": "",
			"/home/runner/work/app/src/main.c":  "",
		} {
			found, err := findBuildPath(strings.NewReader(before+text+before), []string{"/here/own"})
			require.NoError(t, err)
			assert.Equal(t, want, found, text)
		}
	})
}

func TestABuildPathFailsAWheelThatPromisesToHaveNone(t *testing.T) {
	dir := testkit.Write(t, t.TempDir(), map[string]string{"a/config.py": "source = '/home/ci/kiln/work/0/src/a'"})
	for revision, want := range map[int]string{1: Warning, pathlessWheelsRevision: Failed} {
		s := &subject{unpacked: map[string]string{"a.whl": dir}}
		s.promises.Packed, s.manifest.Request.Wheels = true, &manifest.Wheels{Revision: revision}
		var r Result
		require.NoError(t, checkBuildPaths(t.Context(), s, &r))
		assert.Equal(t, want, r.Status)
	}
}
