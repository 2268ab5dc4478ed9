package python

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
)

func TestPinIsFoundAmongOtherRequirements(t *testing.T) {
	others := rapid.SampledFrom([]string{
		"torchvision==0.1", "wheel", "torch", "torch-memory-saver>=1",
		"kernel @ https://example.invalid/torch==1.whl",
		`torch==1.0; platform_machine == "aarch64"`, `torch==1.0; platform_machine != 'x86_64'`,
	})
	testkit.Property(t, func(t *rapid.T) {
		pin := rapid.StringMatching(`(==|>=|~=) ?2\.[0-9]{1,2}\.[0-9](\+cpu)?(, ?<3)?`).Draw(t, "pin")
		markers := []string{"", ` ; platform_machine=="x86_64"`, `;python_version>"3"`}
		marker := rapid.SampledFrom(markers).Draw(t, "marker")
		var p Project
		p.BuildSystem.Requires = rapid.SliceOf(others).Draw(t, "before")
		name := rapid.SampledFrom([]string{"torch", "Torch ", "torch[opt]"}).Draw(t, "name")
		p.Project.Dependencies = []string{name + pin + marker}
		got, named := p.Pin("torch")
		assert.True(t, named)
		assert.Equal(t, strings.ReplaceAll(pin, " ", ""), got)
	})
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

func TestRuntimePinFollowsExtrasThatRequireEachOther(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		chain := rapid.SliceOfNDistinct(rapid.StringMatching(`[a-z]{1,6}`), 1, 5, rapid.ID).Draw(t, "extras")
		pin := rapid.StringMatching(`==2\.[0-9]{1,2}\.[0-9](\+xpu)?`).Draw(t, "pin")
		self := rapid.SampledFrom([]string{"sglang-cpu", "SGLang_cpu"}).Draw(t, "self")
		var p Project
		p.Project.Name = "sglang-cpu"
		p.Project.Dependencies = []string{"torch>=2", "other[not_asked_for]"}
		p.BuildSystem.Requires = []string{"torch==1.0"}
		p.Project.Extras = map[string][]string{"not_asked_for": {"torch==1.1"}}
		for i, extra := range chain {
			// The last extra requires the first extra.
			p.Project.Extras[extra] = []string{self + "[no_such, " + chain[(i+1)%len(chain)] + "]"}
		}
		pinning := rapid.SampledFrom(chain).Draw(t, "pinning")
		p.Project.Extras[pinning] = append(p.Project.Extras[pinning], "torch"+pin)
		assert.Equal(t, pin, p.RuntimePin("torch", chain[0]))
		assert.Equal(t, ">=2", p.RuntimePin("torch", ""))
	})
}
