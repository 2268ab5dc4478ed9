package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/manifest"
)

// binding is a copy of examples/binding, and a local repository that stands for its upstream.
type binding struct{ dir, upstream string }

func newBinding(t *testing.T, ggml string) binding {
	t.Helper()
	b := binding{dir: filepath.Join(t.TempDir(), "the binding"), upstream: filepath.Join(t.TempDir(), "ggml")}
	require.NoError(t, os.CopyFS(b.dir, os.DirFS(filepath.Join(repo, "examples", "binding"))))
	require.NoError(t, os.CopyFS(b.upstream, os.DirFS(ggml)))
	testkit.Write(t, b.upstream, map[string]string{"LICENSE": "MIT\n"})
	b.commit(t)
	return b
}

// commit moves upstream's branch.
func (b binding) commit(t *testing.T) string {
	t.Helper()
	commit := testkit.Commit(t, b.upstream)
	testkit.Git(t, b.upstream, "branch", "--force", "master")
	return commit
}

func (b binding) kiln(args ...string) command {
	return kiln(args...).in(b.dir).with(
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url."+b.upstream+".insteadOf", "GIT_CONFIG_VALUE_0=https://github.com/ggml-org/ggml")
}

func (b binding) path(name ...string) string { return filepath.Join(b.dir, filepath.Join(name...)) }

// dropCUDA leaves out a target that takes hours with real ggml.
func (b binding) dropCUDA(t *testing.T) {
	t.Helper()
	text := regexp.MustCompile(`(?s)\[\w+\.cuda\].*?\n\n`).ReplaceAllString(testkit.Read(t, b.dir, "kiln.toml"), "")
	testkit.Write(t, b.dir, map[string]string{"kiln.toml": text})
}

// checkWheel installs the wheel of the Linux target's libraries with pip, and runs acme.py.
func (b binding) checkWheel(t *testing.T) venv {
	t.Helper()
	wheels := glob(t, b.path("out", "dist"), "acme_libs-1.2.0-py3-none-manylinux_2_*_x86_64.whl")
	require.Len(t, wheels, 1)
	python := newVenv(t, installLocked(t, "python3.12"))
	python.install(wheels[0]).run(t)
	assert.Equal(t, "ABI 7, 1 backends\n", cmd(python.python, "-I", b.path("acme.py")).run(t))
	return python
}

func TestHeavyBindingGoesFromItsProjectFileToAReleaseAndAnUpgrade(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	b := newBinding(t, smallGGML())
	first := testkit.Git(t, b.upstream, "rev-parse", "master")
	assert.Contains(t, b.kiln("build", "--locked", "-o", "out").fail(t), "there is no kiln.lock")
	log := b.kiln("build", "-o", "out").run(t)
	assert.Regexp(t, `\nlinux .* built\ncuda .* built\nmacos .* built\nwindows .* built\n(\w+-.* built\n){6}`, log)
	lock := testkit.Read(t, b.dir, "kiln.lock")
	assert.Contains(t, lock, first)
	assert.FileExists(t, b.path("out", "windows", "bin", "ggml-base-acme.dll"))
	assert.FileExists(t, b.path("out", "macos", "lib", "libggml-base-acme.dylib"))
	checkRelease(t, b)
	b.checkBindings(t)

	appendTo(t, b.upstream, "include/ggml.h", "GGML_API int ggml_new_feature(void);")
	appendTo(t, b.upstream, "src/ggml.c", "int ggml_new_feature(void) { return 1; }")
	second := b.commit(t)
	// As an editor on Windows would save the files.
	for _, name := range []string{"kiln.toml", "kiln.lock", "patches/0001-add-acme-abi-version.patch"} {
		text := "\ufeff" + strings.ReplaceAll(testkit.Read(t, b.dir, name), "\n", "\r\n")
		testkit.Write(t, b.dir, map[string]string{name: text})
	}
	assert.Regexp(t, `\nlinux .* up to date\nnote: out/dist is from an earlier run`,
		b.kiln("build", "linux", "--locked", "-o", "out").run(t))

	assert.Contains(t, b.kiln("update").run(t), first+" -> "+second)
	b.kiln("build", "linux", "--locked", "-o", "out").run(t)
	assert.Equal(t, second, readManifest(t, b.path("out", "linux")).Sources[0].Commit)
	assert.Equal(t, first, readManifest(t, b.path("out", "windows")).Sources[0].Commit, "it was not named")
	report := b.kiln("diff", "dist/acme-1.2.0-linux-amd64-baseline-and-up-shared.tar.gz", "out/linux").run(t)
	assert.Regexp(t, `^sources\n  ~ ggml commit: `+first+` -> `+second+`
exported symbols\n  \+ libggml-base-acme.so: ggml_new_feature
headers\n  ~ include/ggml.h
declarations\n  \+ function ggml_new_feature: .*
sizes\n(  ~ .* bytes\)\n)+unchanged: options; toolchain; minimum versions; libraries and programs\n$`, report)
	report = b.kiln("diff", "out/linux", "out/macos").run(t)
	for _, line := range []string{
		"~ platform: linux/amd64 -> darwin/arm64", "- glibc: 2.28", "+ macOS: 14.0", "+ lib/libggml-acme.dylib",
	} {
		assert.Contains(t, report, line)
	}
}

func checkRelease(t *testing.T, b binding) {
	t.Helper()
	pack := b.kiln("package", "out/linux", "out/cuda", "out/macos", "out/windows",
		"--name", "acme", "--version", "1.2.0")
	pack.withArgs("-o", "dist").run(t)
	assert.Equal(t, []string{
		"SHA256SUMS", "acme-1.2.0-darwin-arm64-dotprod-and-up-shared.tar.gz",
		"acme-1.2.0-linux-amd64-baseline-and-up-cuda12-shared.tar.gz",
		"acme-1.2.0-linux-amd64-baseline-and-up-shared.tar.gz", "acme-1.2.0-windows-amd64-baseline-and-up-shared.zip",
	}, testkit.List(t, b.path("dist")))
	pack.withArgs("-o", "again").under("env", "TZ=Asia/Tokyo").run(t)
	assert.Equal(t, testkit.Read(t, b.dir, "dist", "SHA256SUMS"), testkit.Read(t, b.dir, "again", "SHA256SUMS"))

	pack.withArgs("-o", "dist", "--runtime-only", "--format", "ZIP").run(t)
	python := b.checkWheel(t)
	for target, tag := range map[string]string{"macos": "macosx_14_0_arm64", "windows": "win_amd64"} {
		b.kiln("package", "out/"+target, "--format", "wheel", "--version", "1.2.0", "-o", "dist").run(t)
		wheel := b.path("dist", "ggml_libs-1.2.0-py3-none-"+tag+".whl")
		python.install("--platform", tag, "--only-binary=:all:", "--target", t.TempDir(), wheel).run(t)
	}
	b.kiln("package", "out/cuda", "--format", "wheel", "--version", "1.2.0", "--label", "CUDA", "-o", "dist").run(t)
	assert.Contains(t, python.install(glob(t, b.path("dist"), "ggml_libs_cuda-1.2.0-*.whl")...).fail(t),
		"No matching distribution found for nvidia-", "pip looks for CUDA's libraries")
	assert.Equal(t, 15, strings.Count(cmd("sha256sum", "--check", "SHA256SUMS").in(b.path("dist")).run(t), ": OK"))
	for _, archive := range glob(t, b.path("dist"), "*.*") {
		if !strings.HasSuffix(archive, "-debug.zip") {
			kiln("verify", archive).run(t)
		}
	}
}

func TestHeavyAFailedTargetDoesNotStopTheOthers(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	dir := testkit.Write(t, t.TempDir(), map[string]string{"out/notes/mine.txt": "mine", "project/kiln.toml": `
		[defaults]
		build = "ggml"
		source = "../ggml"
		[targets]
		refused.cpu = "avx3"
		broken.cmake-args = ["-DCMAKE_C_FLAGS=-Dggml_init=1"]
		good = {}
	`})
	require.NoError(t, os.CopyFS(filepath.Join(dir, "ggml"), os.DirFS(smallGGML())))
	log := kiln("build", "-f", "project/kiln.toml", "-o", "out").in(dir).fail(t)
	assert.Regexp(t, `\nrefused .* refused\nbroken .* failed in step ggml\ngood .* built\n`, log)
	assert.Regexp(t, `(?s)^kiln: 2 of 3 targets failed\nrefused: .*"avx3".*\nbroken: step ggml failed`,
		finalError(t, log))
	assert.FileExists(t, filepath.Join(dir, "out", "good", manifest.Path))
	assert.Equal(t, "mine", testkit.Read(t, dir, "out", "notes", "mine.txt"))
}

func TestUpdateLosesNothing(t *testing.T) {
	t.Parallel()
	b := newBinding(t, smallGGML())
	b.kiln("update").run(t)
	lock := testkit.Read(t, b.dir, "kiln.lock")
	b.commit(t)
	assert.Contains(t, b.kiln("update", "--missing").run(t), "no commit has moved")
	assert.Contains(t, b.kiln("update", "llama").fail(t), `no target takes "llama" from a repository`)

	appendTo(t, b.dir, "kiln.toml", `ref = "gone"`)
	assert.Contains(t, b.kiln("build", "--locked", "--dry-run").with(stubMicromamba(t)).fail(t),
		"because it lacks ggml gone")
	assert.Contains(t, b.kiln("update").fail(t), "has no tag, branch or pull request gone")
	assert.Equal(t, lock, testkit.Read(t, b.dir, "kiln.lock"))
	testkit.Write(t, b.dir, map[string]string{"kiln.lock": "format = 2"})
	assert.Contains(t, b.kiln("update").fail(t), "upgrade kiln")
}

func TestInitWritesOnlyNewFiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	kiln("init", "--build", "Whisper").in(dir).run(t)
	assert.Equal(t, []string{".github/workflows/kiln.yml", "kiln.toml"}, testkit.List(t, dir))
	lines := kiln("targets").in(dir).run(t)
	assert.Contains(t, lines, "\nwindows: build-whisper ")
	for line := range strings.Lines(lines) {
		_, build, _ := strings.Cut(line, ": ")
		kiln("cache", "key", "--build", build).run(t)
	}
	testkit.Write(t, dir, map[string]string{"kiln.toml": "mine"})
	assert.Contains(t, kiln("init").in(dir).fail(t), "exists already")
	assert.Equal(t, "mine", testkit.Read(t, dir, "kiln.toml"))
}
