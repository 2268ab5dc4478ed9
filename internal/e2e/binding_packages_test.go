package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

// This file tests build-binding: its packages are installed from files, and called.

// inLinuxPython installs a wheel of a directory, and returns the output of the code.
func inLinuxPython(t *testing.T, dist, name, code string) string {
	t.Helper()
	python := newVenv(t, installLocked(t, "python3.11"))
	python.install("--find-links", dist, name).run(t)
	return strings.TrimSpace(python.run(code).run(t))
}

// windowsPython returns a Python under Wine that has installed a wheel of a directory.
func windowsPython(t *testing.T, dist, name string, env ...string) command {
	t.Helper()
	home := filepath.Join(devDir, "python-windows")
	pip := glob(t, filepath.Join(home, "Lib", "ensurepip", "_bundled"), "pip-*.whl")
	require.Len(t, pip, 1, "run `make test-windows-interpreters`")
	python := cmd(wine(t, append(env, "LC_ALL=C.UTF-8", "PYTHONPATH=пакеты")...)...).
		withArgs(filepath.Join(home, "python.exe")).in(t.TempDir())
	python.withArgs(filepath.Join(pip[0], "pip"), "install", "--isolated", "--no-index", "--disable-pip-version-check",
		"--no-compile", "--find-links", "Z:"+dist, "--target", "пакеты", name).run(t)
	return python
}

func inWindowsPython(t *testing.T, dist, name, code string) string {
	t.Helper()
	return strings.TrimSpace(windowsPython(t, dist, name).withArgs("-c", code).run(t))
}

// squareInNode installs the example's packages for a platform, and calls the addon.
func squareInNode(t *testing.T, dist, platform string) string {
	t.Helper()
	dir := testkit.Write(t, t.TempDir(), map[string]string{"package.json": "{}"})
	node, npm := cmd("node"), cmd("npm")
	if strings.HasPrefix(platform, "win32") {
		home := filepath.Join(devDir, "node-windows")
		node = cmd(wine(t)...).withArgs(filepath.Join(home, "node.exe"))
		npm = node.withArgs(filepath.Join(home, "node_modules", "npm", "bin", "npm-cli.js"))
	}
	npm = npm.withArgs("install", "--offline", "--no-audit", "--no-update-notifier", "--cache", "cache")
	for _, file := range []string{"acme-square-1.2.0.tgz", "acme-square-" + platform + "-1.2.0.tgz"} {
		testkit.Write(t, dir, map[string]string{file: testkit.Read(t, dist, file)})
		npm = npm.withArgs("./" + file)
	}
	// Under Wine, Node.js accepts only files as its standard streams.
	toFile := []string{"sh", "-c", `"$@" <package.json >log 2>&1 || { cat log; exit 1; }`, "sh"}
	npm.under(toFile...).in(dir).run(t)
	node.withArgs("-p", "require('@acme/square').square(3)").under(toFile...).in(dir).run(t)
	return strings.TrimSpace(testkit.Read(t, dir, "log"))
}

// checkBindings uses the packages of examples/binding, after `kiln build -o out`.
func (b binding) checkBindings(t *testing.T) {
	t.Helper()
	const code = "import acme_square; print(acme_square.square(3))"
	dist := b.path("out", "dist")
	assert.Equal(t, "9.0", inLinuxPython(t, dist, "acme-square", code))
	assert.Equal(t, "9.0", inWindowsPython(t, dist, "acme-square", code))
	newVenv(t, installLocked(t, "python3.11")).install("--platform", "macosx_14_0_arm64", "--only-binary=:all:",
		"--target", t.TempDir(), "--find-links", dist, "acme-square").run(t)
	assert.Equal(t, "9", squareInNode(t, dist, "linux-x64"))
	assert.Equal(t, "9", squareInNode(t, dist, "win32-x64"))

	_, w := unpackWheel(t, dist, "acme_square-1.2.0-cp310-abi3-win_amd64.whl")
	assert.Subset(t, testkit.List(t, w.Dir), []string{
		"acme_square/_square.pyd", "acme_square/ggml-base-acme.dll",
		"acme_square-1.2.0.dist-info/licenses/ggml/LICENSE",
	})
	tree := readManifest(t, b.path("out", "windows"))
	for _, language := range []string{"python", "node"} {
		out := b.path("out", language+"-windows")
		assert.Equal(t, tree.Sources, readManifest(t, out).Tree.Sources)
		assert.Contains(t, testkit.Read(t, out, "share", "kiln", "sbom.cdx.json"), tree.Sources[0].Commit)
		b.kiln("reproduce", out, "--yes", "--no-cache", "--source", language, "--engine-tree", "out/windows").run(t)
	}

	moved := binding{dir: filepath.Join(t.TempDir(), "elsewhere"), upstream: b.upstream}
	require.NoError(t, os.CopyFS(moved.dir, os.DirFS(filepath.Join(repo, "examples", "binding"))))
	moved.kiln("build", "python", "node", "-o", "other").with("TZ=Asia/Tokyo").run(t)
	packages := append(glob(t, moved.path("other"), "*/*.whl"), glob(t, moved.path("other"), "*/*.tgz")...)
	require.Len(t, packages, 9)
	for _, file := range packages {
		cmd("cmp", file, filepath.Join(dist, filepath.Base(file))).run(t)
	}
}

// buildBinding builds a source of testdata/bindings against a tree of the fixture.
func buildBinding(t *testing.T, source string, treeFlags ...string) string {
	t.Helper()
	tree, _ := kiln("build-ggml", "--source", smallGGML()).withArgs(treeFlags...).build(t)
	out, _ := kiln("build-binding", "--source", testdata("bindings", source), "--tree", tree, "--python", "3.11").
		build(t)
	return out
}

const reportSquares = "import squares; squares.report()"

func TestHeavyBindingOverCtypesCarriesTheLibraries(t *testing.T) {
	t.Parallel()
	out := buildBinding(t, "ctypes", "--shared")
	assert.Len(t, glob(t, out, "squares-2.0-py3-none-manylinux_*_x86_64.whl"), 1)
	assert.Equal(t, "1 backends", inLinuxPython(t, out, "squares", reportSquares))
}

func TestBindingThatCannotBeBuiltIsRefused(t *testing.T) {
	t.Parallel()
	static, _ := kiln("build-ggml", "--source", smallGGML()).build(t)
	missing := testkit.Write(t, t.TempDir(), map[string]string{
		"pyproject.toml": "[build-system]\nrequires = ['maturin']\nbuild-backend = 'maturin'\n",
	})
	node := filepath.Join(repo, "examples", "binding", "node")
	for want, args := range map[string][]string{
		"ctypes cannot load a static tree": {"--source", testdata("bindings", "ctypes")},
		"maturin":                          {"--source", missing},
		"it has no pyproject.toml":         {"--source", node, "--python", "3.12"},
		"a build is for one language":      {"--source", node, "--python", "3.12", "--node"},
		`invalid version "1.2"`:            {"--source", node, "--package-version", "1.2"},
		"npm would refuse the name":        {"--source", node, "--package-name", "Acme"},
	} {
		out := filepath.Join(t.TempDir(), "out")
		assert.Contains(t, finalError(t, kiln("build-binding", "--tree", static, "-o", out).withArgs(args...).fail(t)),
			want)
		assert.NoDirExists(t, out)
	}
	appendTo(t, static, "include/ggml.h", "// edited")
	assert.Contains(t, kiln("build-binding", "--tree", static, "--source", node, "-o", t.TempDir()).fail(t),
		"--tree has changed since its build")
}

func TestHeavyBindingThatCallsAMissingFunctionIsRefused(t *testing.T) {
	t.Parallel()
	source := t.TempDir()
	require.NoError(t, os.CopyFS(source, os.DirFS(filepath.Join(repo, "examples", "binding", "node"))))
	appendTo(t, source, "square.c", `int ggml_gone(void);
		__attribute__((weak)) int ggml_optional(void);
		__attribute__((constructor)) static void start(void) { ggml_optional ? ggml_optional() : ggml_gone(); }`)
	for _, platform := range []string{"linux/amd64", "darwin/arm64"} {
		tree, _ := kiln("build-ggml", "--source", smallGGML(), "--platform", platform, "--shared").build(t)
		assert.Contains(t, kiln("build-binding", "--tree", tree, "--source", source, "-o", t.TempDir()).fail(t),
			"square.node would not load, because no library that it links has ggml_gone: ")
	}
}
