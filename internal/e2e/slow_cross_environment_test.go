//go:build slow

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// addProcessPrng builds a DLL that Go's runtime needs and Wine 8 lacks. Go looks for it only in the system's directory,
// unless the program imports it.
const addProcessPrng = `
echo 'unsigned char SystemFunction036(void *, unsigned long);
  int ProcessPrng(void * data, unsigned long long size) { return SystemFunction036(data, size); }' |
  $CC -shared -xc - -o bcryptprimitives.dll
echo 'int ProcessPrng(void *, unsigned long long); int imports(void) { return ProcessPrng(0, 0); }' >imports.c
export CGO_LDFLAGS="-L$PWD -lbcryptprimitives"
`

func TestCgoKnowsTheTargetAndItsTree(t *testing.T) {
	t.Parallel()
	p := newCrossProject(t, crossTargets...)
	for _, target := range crossTargets {
		// Without the comment in main.go, the build cache would have the path of an earlier tree.
		script := `printf 'package main\nimport "net"\nfunc init() { _ = net.LookupHost }\n' >net.go
			printf '// %s\n' "$PWD" >>main.go; go build -o .`
		if target == "windows" {
			script = addProcessPrng + script
		}
		t.Run(target, func(t *testing.T) { checkSquare(t, target, p.build(t, target, "go", script), "[1 4 9]") })
	}
}

// withRust starts a script with the Rust of `make test-rust`.
func withRust() string { return `PATH="` + filepath.Join(devDir, "rust-1.94.0", "bin") + `:$PATH"; ` }

func TestCargoKnowsTheTargetAndItsTree(t *testing.T) {
	t.Parallel()
	p := newCrossProject(t, "arm64", "macos")
	for target, triple := range map[string]string{
		"arm64": "aarch64-unknown-linux-gnu", "macos": "aarch64-apple-darwin",
	} {
		dir := p.build(t, target, "rust", withRust()+"cargo build")
		checkSquare(t, target, filepath.Join(dir, "target", triple, "debug"), "[1.0, 4.0, 9.0]")
	}
}

func TestUniversalToolchainBuildsBothHalvesOrAsksForOne(t *testing.T) {
	t.Parallel()
	p := newCrossProject(t, "universal")
	dir := p.build(t, "universal", "cmake", "cmake -B b; cmake --build b")
	assert.Equal(t, bothProcessors, processors(t, filepath.Join(dir, "b", "square")))
	assert.Contains(t, p.shell("universal", "meson setup b").fail(t), "Meson builds for one processor")

	// lipo has to leave /dev/null alone. With an input that is missing, a lipo that did not would only fail.
	p.shell("universal", "lipo -create -output /dev/null missing.o").run(t)

	dir = p.build(t, "universal", "rust", withRust()+
		"if cargo build 2>log; then exit 1; fi; grep universal2-apple-darwin log; "+
		"cargo build --target aarch64-apple-darwin")
	checkSquare(t, "macos", filepath.Join(dir, "target", "aarch64-apple-darwin", "debug"), "")
	dir = p.build(t, "universal", "go", `printf '// %s\n' "$PWD" >>main.go
		if go build 2>log; then exit 1; fi; grep darwin/universal log; GOARCH=arm64 go build -o .`)
	checkSquare(t, "macos", dir, "")
	null, err := os.Stat(os.DevNull)
	require.NoError(t, err)
	assert.NotZero(t, null.Mode()&os.ModeCharDevice)
}

func TestDiffShowsWhatBreaksABindingOnOtherPlatforms(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{
		{"--platform", "darwin/universal"}, {"--platform", "darwin/universal", "--shared"},
		{"--platform", "windows/amd64"}, {"--platform", "windows/amd64", "--shared"},
		{"--platform", "linux/arm64", "--shared"}, {"--libc", "musl"},
	} {
		long := "int64_t"
		if flags[1] == "windows/amd64" {
			long = "int32_t"
		}
		checkDeclarations(t, long, flags...)
	}
}
