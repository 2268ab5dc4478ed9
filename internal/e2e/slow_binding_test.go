//go:build slow

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBindingsOfRealGGMLAreInstalledAndCalled(t *testing.T) {
	t.Parallel()
	b := newBinding(t, realGGML(t, "1.1.1"))
	b.dropCUDA(t)
	b.kiln("build", "-o", "out").run(t)
	b.checkWheel(t)
	b.checkBindings(t)
}

// The audit judges every package. Those that can run here are also called.
func TestBindingsAreBuiltForEveryKindOfTree(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string]struct{ tag, npm string }{
		"--platform linux/amd64":                                {"manylinux_2_*_x86_64", "linux-x64"},
		"--platform linux/amd64 --shared":                       {"manylinux_2_*_x86_64", "linux-x64"},
		"--platform linux/amd64 --cuda --shared --gpu-archs 86": {"manylinux_2_*_x86_64", "linux-x64"},
		"--platform linux/arm64 --shared":                       {"manylinux_2_*_aarch64", "linux-arm64"},
		"--platform windows/amd64 --shared":                     {"win_amd64", "win32-x64"},
		"--platform darwin/arm64":                               {"macosx_*_arm64", "darwin-arm64"},
		"--platform darwin/universal --shared":                  {"macosx_*_universal2", "darwin-universal"},
	} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			tree, _ := kiln("build-ggml", "--source", smallGGML()).withArgs(strings.Fields(flags)...).build(t)
			build := kiln("build-binding", "--tree", tree, "--source")
			addon, _ := build.withArgs(filepath.Join(repo, "examples", "binding", "node")).build(t)
			assert.FileExists(t, filepath.Join(addon, "acme-square-"+want.npm+"-1.2.0.tgz"))
			wheels, _ := build.withArgs(testdata("bindings", "setuptools"), "--python", "3.11").build(t)
			unpackWheel(t, wheels, "squares-2.0-cp311-cp311-"+want.tag+".whl")
			run, runsHere := map[string]func(*testing.T, string, string, string) string{
				"linux-x64": inLinuxPython, "win32-x64": inWindowsPython,
			}[want.npm]
			if runsHere && !strings.Contains(flags, "--cuda") {
				assert.Equal(t, "9", squareInNode(t, addon, want.npm))
				assert.Equal(t, "9.0 16.0 negative", run(t, wheels, "squares", reportSquares))
			}
		})
	}
}

func TestBindingsForMuslNeedNoHeadersOfItsPython(t *testing.T) {
	t.Parallel()
	tree, _ := kiln("build-ggml", "--source", smallGGML(), "--libc", "musl", "--shared").build(t)
	build := kiln("build-binding", "--tree", tree, "--source")
	addon, _ := build.withArgs(filepath.Join(repo, "examples", "binding", "node")).build(t)
	assert.FileExists(t, filepath.Join(addon, "acme-square-linux-x64-musl-1.2.0.tgz"))
	wheels, _ := build.withArgs(testdata("bindings", "ctypes")).build(t)
	unpackWheel(t, wheels, "squares-2.0-py3-none-musllinux_1_2_x86_64.whl")
	assert.Contains(t, build.withArgs(testdata("bindings", "setuptools"), "-o", t.TempDir()).fail(t),
		"there are no headers of a Python for musl")
}

func TestBindingCarriesThePluginsOfRealGGML(t *testing.T) {
	t.Parallel()
	tree, _ := kiln("build-ggml", "--source", realGGML(t, "1.1.1"), "--cpu", "all", unoptimized).build(t)
	out, _ := kiln("build-binding", "--source", testdata("bindings", "ctypes"), "--tree", tree).build(t)
	assert.Regexp(t, `loaded CPU backend from .*/squares\.libs/.*\n1 backends$`, inLinuxPython(t, out, "squares",
		"import squares; squares._kiln_libs.load('ggml').ggml_backend_load_all(); squares.report()"))
}

func TestCMakeFindsNanobindAndTheTargetsPython(t *testing.T) {
	t.Parallel()
	const code = "import squares; print(squares.backends())"
	assert.Equal(t, "1", inLinuxPython(t, buildBinding(t, "nanobind"), "squares", code))
	assert.Equal(t, "1", inWindowsPython(t, buildBinding(t, "nanobind", forWindows...), "squares", code))
}

func TestSetuptoolsBuildsCythonAndCPlusPlusForWindows(t *testing.T) {
	t.Parallel()
	out := buildBinding(t, "setuptools", "--platform", "windows/amd64")
	assert.Equal(t, "9.0 16.0 negative", inWindowsPython(t, out, "squares", reportSquares))
}
