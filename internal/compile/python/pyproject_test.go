package python

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"dagger/kiln/internal/e2e/testkit"
)

func TestARequirementIsRecognizedByItsNameUnderAnyMarker(t *testing.T) {
	for entry, want := range map[string]bool{
		"setuptools-scm": true, "Setuptools_SCM [toml]>=8": true, `setuptools.scm;os_name=="nt"`: true,
		"setuptools": false, "setuptools-scm-git-archive": false, "other[setuptools-scm]": false, "": false,
	} {
		var builds, runs Project
		builds.BuildSystem.Requires = []string{"wheel", entry}
		runs.Project.Dependencies = []string{"wheel", entry}
		assert.Equal(t, want, builds.BuildsWith("setuptools-scm"), entry)
		assert.Equal(t, want, builds.Requires("setuptools-scm"), entry)
		assert.Equal(t, want, runs.Requires("setuptools-scm"), entry)
		assert.False(t, runs.BuildsWith("setuptools-scm"), entry)
	}
}

func TestSetFieldChangesOnlyAValueThatIsThere(t *testing.T) {
	dir := testkit.Write(t, t.TempDir(), map[string]string{
		"pyproject.toml": "[build-system]\nrequires = ['torch==2']\n[project]\nname = 'torch'\ndynamic = ['version']\n",
	})
	require.NoError(t, SetField(filepath.Join(dir, "pyproject.toml"), "name", "fork"))
	require.NoError(t, SetField(filepath.Join(dir, "pyproject.toml"), "version", "1"))
	p, err := ReadProject(os.DirFS(dir), "pyproject.toml")
	require.NoError(t, err)
	assert.Equal(t, "fork", p.Project.Name)
	assert.Empty(t, p.Project.Version)
	assert.Equal(t, []string{"torch==2"}, p.BuildSystem.Requires)
}

func TestAPyprojectSavedOnWindowsIsReadAndGivenToPythonAsPlainUTF8(t *testing.T) {
	const plain = "[project]\r\nname = 'torch'\r\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	require.NoError(t, err)
	for _, saved := range []string{plain, "\ufeff" + plain, utf16} {
		dir := testkit.Write(t, t.TempDir(), map[string]string{"pyproject.toml": saved})
		p, err := ReadProject(os.DirFS(dir), "pyproject.toml")
		require.NoError(t, err)
		assert.Equal(t, "torch", p.Project.Name)

		path := filepath.Join(dir, "pyproject.toml")
		require.NoError(t, MakeUTF8(path))
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, plain, string(text))
	}
	assert.NoError(t, MakeUTF8(filepath.Join(t.TempDir(), "pyproject.toml")))
}
