package npm

import (
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
)

func read(text string) (Project, error) {
	return ReadProject(fstest.MapFS{ProjectFile: {Data: []byte(text)}}, "", "")
}

func TestProjectFileFromWindowsIsRead(t *testing.T) {
	p, err := read("\ufeff{\r\n\"name\": \"@acme/square\",\r\n\"version\": \"v1.2.0-rc.1+7\"\r\n}\r\n")
	require.NoError(t, err)
	assert.Equal(t, []string{"@acme/square", "1.2.0-rc.1"}, []string{p.Name, p.Version})
}

func TestWhatNPMWouldRefuseIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{`:                                    "package.json cannot be read",
		`null`:                                 "would refuse the name",
		`{"name": "Acme", "version": "1.0.0"}`: "would refuse the name",
		`{"name": "../a", "version": "1.0.0"}`: "would refuse the name",
		`{"name": "acme", "version": "1.0"}`:   "has no version such as",
		`{"name": "acme", "version": 1}`:       "has no version such as",
	} {
		_, err := read(text)
		require.ErrorContains(t, err, want, text)
	}
}

func TestVersionLosesOnlyItsPrefixAndItsBuild(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		number := rapid.IntRange(0, 999)
		version := fmt.Sprintf("%d.%d.%d%s", number.Draw(t, "major"), number.Draw(t, "minor"), number.Draw(t, "patch"),
			rapid.StringMatching(`(-[a-z]{1,5})?`).Draw(t, "prerelease"))
		given := rapid.StringMatching(`v?`).Draw(t, "prefix") + version + rapid.StringMatching(`(\+\d)?`).
			Draw(t, "build")
		assert.Equal(t, version, NormalVersion(given))
	})
}
