package e2e

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/sys/cache"
	"dagger/kiln/internal/sys/files"
)

var updateGolden = flag.Bool("update", false, "rewrite the files in testdata/golden")

// checkGolden compares text with a file in testdata/golden. With -update, checkGolden rewrites the file instead.
func checkGolden(t *testing.T, name, text string) {
	t.Helper()
	for _, dir := range []string{devDir, filepath.Dir(program), filepath.Join(os.TempDir(), "TestGolden")} {
		require.NotContains(t, text, dir, "a golden file must not depend on the machine")
	}
	path := testdata("golden", name)
	if *updateGolden {
		require.NoError(t, files.Write(path, []byte(text)))
		return
	}
	require.FileExists(t, path, "`make golden` writes the file")
	if testkit.Read(t, path) == text {
		return
	}
	// Each hunk is titled with the command or section that contains the hunk.
	const showTitles = `--show-function-line=^\(\$\|==\) `
	diff := cmd("diff", "--unified", showTitles, "--label=want", "--label=got", path, "-").exec(t)
	diff.Stdin = strings.NewReader(text)
	out, err := diff.CombinedOutput()
	require.ErrorAs(t, err, new(*exec.ExitError))
	t.Errorf("testdata/golden/%s differs. If the change is intended, run `make golden`.\n%s", name, out)
}

// digestOf stands for a long list in a golden file.
func digestOf(count int, noun, text string) string {
	return fmt.Sprintf("<%d %s, sha256 %.6x>", count, noun, sha256.Sum256([]byte(text)))
}

// fakeMachine is a directory that holds everything kiln sees: an empty cache, sources, and stubs of system tools.
// A command line and its transcript call the directory $ROOT.
type fakeMachine struct{ root string }

// stubPrograms maps the path of each stub to its shell script.
var stubPrograms = map[string]string{
	"bin/cc":            "exit 1",
	"bin/c++":           "exit 1",
	"bin/cmake":         "exit 1",
	"bin/ninja":         "exit 1",
	"bin/ccache":        "exit 1",
	"bin/git":           "exit 1",
	"bin/micromamba":    "exit 1",
	"bin/nvcc":          `printf 'sm_%s\n' 75 80 86 89 90`,
	"mpi/bin/mpicxx":    "exit 1",
	"rocm/llvm/clang++": `printf '\t%s\n' gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 >&2`,
	"rocm/bin/hipconfig": `case "$1" in
		--version) echo 7.14.0 ;;
		--hipclangpath) echo "${0%/bin/*}/llvm" ;;
		esac`,
}

func newFakeMachine(t *testing.T) fakeMachine {
	t.Helper()
	root, err := files.Resolve(t.TempDir())
	require.NoError(t, err)
	for name, script := range stubPrograms {
		content := strings.NewReader("#!/bin/sh\n" + script + "\n")
		require.NoError(t, files.Create(filepath.Join(root, name), content, 0o755))
	}
	for name, source := range map[string]string{
		"ggml":     smallGGML(),
		"llama":    smallLlama(t),
		"whisper":  fixture(t, smallGGML(), "whisper"),
		"sd":       sdSource(t, "883", smallGGML()),
		"pytorch":  pytorchSource(t, "scikit-build"),
		"sglang":   sglangSource(t, "new"),
		"rocshmem": testdata("rocshmem"),

		"oneapi/mkl/latest": testdata("onemkl"),
	} {
		require.NoError(t, files.Symlink(source, filepath.Join(root, name)))
	}
	testkit.Write(t, root, map[string]string{
		"sdk/SDKSettings.json":    `{"Version": "15.5"}`,
		"sdk/usr/include/stdio.h": "",
		"notes/notes.txt":         "not an output of kiln",
	})
	testkit.Wheel(t, filepath.Join(root, "wheels"), "torch", "1.0", "", nil)
	return fakeMachine{root}
}

// transcript is what one run of kiln printed, with placeholders for the paths of this machine.
type transcript struct {
	commandLine, stdout, stderr string
	exitCode                    int
}

func (r transcript) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "$ %s\n", r.commandLine)
	for line := range strings.Lines(r.stderr) {
		text.WriteString("stderr: " + line)
	}
	text.WriteString(r.stdout)
	fmt.Fprintf(&text, "exit code %d\n", r.exitCode)
	return text.String()
}

var variableAssignment = regexp.MustCompile(`^[A-Z_]+=`)

// run runs a command line of the form "NAME=value kiln ARGUMENTS". kiln inherits nothing from the test's environment.
func (m fakeMachine) run(t *testing.T, commandLine string) transcript {
	t.Helper()
	words, err := shellquote.Split(commandLine)
	require.NoError(t, err)
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, "$ROOT", m.root)
	}
	cacheDir := filepath.Join(m.root, "cache")
	env := []string{"HOME=" + m.root, "PATH=" + filepath.Join(m.root, "bin"), cache.Variable + "=" + cacheDir}
	for variableAssignment.MatchString(words[0]) {
		env = append(env, words[0])
		words = words[1:]
	}
	require.Equal(t, "kiln", words[0])

	var stdout, stderr strings.Builder
	process := exec.CommandContext(t.Context(), program, words[1:]...)
	process.Env = env
	process.Dir = m.root
	process.Stdout = &stdout
	process.Stderr = &stderr
	err = process.Run()
	if err != nil {
		require.ErrorAs(t, err, new(*exec.ExitError))
	}
	_, err = os.Stat(cacheDir)
	require.ErrorIs(t, err, os.ErrNotExist, "%s wrote to the cache", commandLine)

	resolvedProgram, err := files.Resolve(program)
	require.NoError(t, err)
	placeholders := strings.NewReplacer(resolvedProgram, "$KILN", cacheDir, "$CACHE", m.root, "$ROOT")
	return transcript{
		commandLine: commandLine,
		stdout:      placeholders.Replace(stdout.String()),
		stderr:      placeholders.Replace(stderr.String()),
		exitCode:    process.ProcessState.ExitCode(),
	}
}
