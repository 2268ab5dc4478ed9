package e2e

import (
	"debug/elf"
	"debug/macho"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

// crossProject is a project's directory, with a target of the small ggml for each platform.
type crossProject string

func newCrossProject(t *testing.T, built ...string) crossProject {
	t.Helper()
	needsToolchain(t)
	dir := testkit.Write(t, filepath.Join(t.TempDir(), "project"), map[string]string{"kiln.toml": `
[defaults]
build = "ggml"
source = "ggml"
[targets]
windows = { platform = "windows/amd64" }
macos = { platform = "darwin/arm64" }
universal = { platform = "darwin/universal" }
arm64 = { platform = "linux/arm64" }
musl = { libc = "musl" }
`})
	require.NoError(t, os.CopyFS(filepath.Join(dir, "ggml"), os.DirFS(smallGGML())))
	// The example in Rust calls this.
	appendTo(t, dir, "ggml/src/ggml.c", "float * ggml_get_data_f32(const struct ggml_tensor * t) { return t->data; }")
	kiln("build", "-o", "out").withArgs(built...).in(dir).run(t)
	return crossProject(dir)
}

func (p crossProject) shell(target, script string) command {
	return kiln("toolchain", "--target", target, "--", "sh", "-ec", script).in(string(p)).
		with("GOPROXY=off", "CARGO_NET_OFFLINE=true")
}

// build runs a script in a copy of one of examples/bindings, and returns that directory.
func (p crossProject) build(t *testing.T, target, example, script string) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join(repo, "examples", "bindings", example))))
	p.shell(target, `cd "$EXAMPLE"; `+script).with("EXAMPLE=" + dir).run(t)
	return dir
}

// checkSquare runs the example's program in dir. Nothing here runs one for macOS.
func checkSquare(t *testing.T, target, dir, want string) {
	t.Helper()
	exe := filepath.Join(dir, "square")
	switch target {
	case "windows":
		assert.Contains(t, cmd(wine(t)...).withArgs(exe+".exe").run(t), want)
	case "arm64":
		assert.Contains(t, cmd(qemu("max")...).withArgs(exe).run(t), want)
	case "musl":
		file, err := elf.Open(exe)
		require.NoError(t, err)
		defer file.Close()
		loader, err := file.Section(".interp").Data()
		require.NoError(t, err)
		assert.Equal(t, "/lib/ld-musl-x86_64.so.1\x00", string(loader))
		assert.Contains(t, cmd(exe).run(t), want)
	default:
		file, err := macho.Open(exe)
		require.NoError(t, err)
		defer file.Close()
		assert.Equal(t, macho.CpuArm64, file.Cpu)
		assert.Contains(t, macToolchain("darwin/arm64").withArgs("llvm-nm", "--defined-only", exe).run(t),
			" _ggml_mul\n")
	}
}

var crossTargets = []string{"windows", "macos", "arm64", "musl"}

// findsOnlyTheTargets fails if CMake finds a library of the builder, or of the toolchain's own programs.
const findsOnlyTheTargets = `
find_library(tls ssl)
find_package(zstd CONFIG QUIET)
find_program(git git REQUIRED)
if(zstd_DIR OR (tls AND NOT tls MATCHES arm64-openssl))
  message(FATAL_ERROR "found ${tls} ${zstd_DIR}")
endif()`

func TestHeavyCMakeAndMesonKnowTheTargetAndItsTree(t *testing.T) {
	t.Parallel()
	p := newCrossProject(t, crossTargets...)
	for _, target := range crossTargets {
		t.Run(target, func(t *testing.T) {
			for example, script := range map[string]string{
				"cmake": "echo '" + findsOnlyTheTargets + "' >>CMakeLists.txt; cmake -B b; cmake --build b",
				"meson": "meson setup b; ninja -C b",
			} {
				checkSquare(t, target, filepath.Join(p.build(t, target, example, script), "b"), "1 4 9")
			}
			packages := p.shell(target, "pkg-config --list-all | cut -d ' ' -f 1 | grep -v pkgconf | sort").run(t)
			assert.Equal(t, "ggml\nggml-base\nggml-cpu\n", packages)
		})
	}
}

func TestToolchainOfATargetNeedsThatTargetsTree(t *testing.T) {
	t.Parallel()
	p := newCrossProject(t, "macos")
	toolchain := kiln("toolchain", "--target").in(string(p))
	require.NoError(t, os.Rename(filepath.Join(string(p), "out"), filepath.Join(string(p), "trees")))
	assert.Contains(t, toolchain.withArgs("macos").fail(t), "run `kiln build macos -o out`")
	toolchain = kiln("toolchain", "--built", "trees", "--target").in(string(p))
	assert.Equal(t, "0.1.0\n", toolchain.withArgs("macos", "--", "pkg-config", "--modversion", "ggml").run(t))
	assert.Contains(t, toolchain.withArgs("macos", "--libc", "musl").fail(t),
		"--libc: the target chooses the toolchain")
	assert.Contains(t, toolchain.withArgs("macso").fail(t), "macos")

	require.NoError(t, os.Symlink("macos", filepath.Join(string(p), "trees", "arm64")))
	assert.Contains(t, toolchain.withArgs("arm64").fail(t), "trees/arm64 is not a tree for linux/arm64")
}

func TestNativeToolchainUndoesACrossOneInTheSameShell(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	cross := kiln("toolchain", "--platform", "darwin/arm64")
	cross.run(t)
	const show = `echo "$GOOS/$GOARCH ${CARGO_BUILD_TARGET-none} ${CMAKE_TOOLCHAIN_FILE-none} $CGO_LDFLAGS"`
	out := cross.withArgs("--", "sh", "-ec", show+`; eval "$("$0" toolchain)"; `+show, program).
		with("CGO_LDFLAGS=-lmine").run(t)
	before, after, _ := strings.Cut(out, "\n")
	assert.Regexp(t, `^darwin/arm64 aarch64-apple-darwin /\S+/toolchain.cmake -lmine -L/`, before)
	assert.Equal(t, "linux/amd64 none none -lmine\n", after)
}
