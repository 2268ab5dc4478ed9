package e2e

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/compile/python"
	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/spec"
)

func TestSGLangTakesTheTorchWhoseMarkerHolds(t *testing.T) {
	t.Parallel()
	interpreter := python.Interpreter(installLocked(t, "python3.12"))
	torchFor := func(kernel, main string) (string, error) {
		fsys := fstest.MapFS{
			"sgl-kernel/pyproject_cpu.toml": {Data: fmt.Appendf(nil, "build-system.requires = [%s]", kernel)},
			"python/pyproject.toml":         {Data: fmt.Appendf(nil, "project.dependencies = [%s]", main)},
		}
		settings := spec.Settings{Wheels: spec.Wheels{Profile: "cpu", FromSource: true}}
		packages, err := registry.Engines.Python("sglang").Packages(fsys, settings, source.Origin{})
		if err != nil {
			return "", err
		}
		return packages[1].Torch(t.Context(), interpreter)
	}
	const mac = `'torch==2.8.0; sys_platform == "darwin"'`
	const both = mac + `, 'torch==2.10.0; sys_platform == "linux"'`
	for _, c := range []struct{ kernel, main, want string }{
		{both, "", "torch==2.10.0"},
		{"'torch>=2.8'", both, "torch==2.10.0"},
		{"'torch>=2.8,<3'", mac, "torch>=2.8,<3"},
	} {
		got, err := torchFor(c.kernel, c.main)
		require.NoError(t, err)
		assert.Equal(t, c.want, got)
	}
	for _, c := range []struct{ kernel, main, want string }{
		{"'wheel'", "", "does not say which torch"},
		{mac, "", "pyproject_cpu.toml requires torch only by URL, or for another platform"},
		{"'torch=2'", "", `(?s)pyproject_cpu.toml: .*'torch=2' is not valid.*PEP 508`},
		{"'torch'", `'torch; os = "x"'`, `(?s)python/pyproject.toml: .* is not valid.*PEP 508`},
	} {
		_, err := torchFor(c.kernel, c.main)
		require.Error(t, err)
		assert.Regexp(t, c.want, err.Error())
	}
}

func TestPinIsFoundAmongOtherRequirements(t *testing.T) {
	t.Parallel()
	interpreter := python.Interpreter(installLocked(t, "python3.12"))
	others := rapid.SampledFrom([]string{
		"torchvision==0.1", "wheel", "torch", "torch-memory-saver>=1", "not a requirement",
		"kernel @ file:///torch==1.whl", "torch @ file:///torch-1.whl",
		`torch==1.0; platform_machine == "aarch64"`, `torch==1.0; platform_machine != 'x86_64'`,
		`torch==1.0; python_version < "3.9"`, `torch==1.0; platform_machine == "x86_64" and os_name == "nt"`,
		`torch==1.0; sys_platform == "darwin" and platform_release >= "23"`, `torch==1.0; "." in platform_release`,
	})
	markers := rapid.SampledFrom([]string{
		"", ` ; platform_machine=="x86_64"`, `;python_version=="3.12"`,
		`; platform_machine == "aarch64" or platform_system == "Linux"`,
	})
	testkit.Property(t, func(r *rapid.T) {
		pin := rapid.StringMatching(`(== ?2\.[0-9]\.0\+cpu|(==|>=|~=) ?2\.[0-9]{1,2}\.[0-9])(, ?<3)?`).Draw(r, "pin")
		var p python.Project
		p.BuildSystem.Requires = rapid.SliceOf(others).Draw(r, "before")
		name := rapid.SampledFrom([]string{"torch", "Torch ", "torch[opt]"}).Draw(r, "name")
		p.Project.Dependencies = []string{name + pin + markers.Draw(r, "marker")}
		got, applies, err := p.Pin(t.Context(), interpreter, "torch")
		require.NoError(r, err)
		assert.True(r, applies)
		assert.Equal(r, strings.ReplaceAll(pin, " ", ""), got)
	})
}

func TestRuntimePinFollowsExtrasThatRequireEachOther(t *testing.T) {
	t.Parallel()
	interpreter := python.Interpreter(installLocked(t, "python3.12"))
	var p python.Project
	p.Project.Name = "sglang-cpu"
	p.Project.Dependencies = []string{"torch>=2", "other[not_asked_for]"}
	p.BuildSystem.Requires = []string{"torch==1.0"}
	p.Project.Extras = map[string][]string{
		"not_asked_for": {"torch==1.1"},
		"all":           {`sglang-cpu[not_asked_for]; sys_platform == "darwin"`, "SGLang_cpu[no_such, srt]"},
		"srt":           {"sglang-cpu[common]"},
		"common":        {"sglang-cpu[all]", `torch==2.9.0+xpu; extra == "common"`},
	}
	for extra, want := range map[string]string{"": ">=2", "all": "==2.9.0+xpu", "common": "==2.9.0+xpu"} {
		got, err := p.RuntimePin(t.Context(), interpreter, "torch", extra)
		require.NoError(t, err)
		assert.Equal(t, want, got, extra)
	}
}
