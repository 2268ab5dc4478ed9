package proc

import (
	"context"
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func shell(script string, env ...string) Command {
	return Command{Args: []string{"/bin/sh", "-c", script}, Env: append([]string{"PATH=/usr/bin:/bin"}, env...)}
}

func TestOutputUsesOnlyTheGivenEnvironmentAndInput(t *testing.T) {
	t.Setenv("INHERITED", "yes")
	command := shell(`read -r line; echo " $line $GIVEN $INHERITED"; echo warning >&2`, "GIVEN=value")
	command.Stdin = "input\n"
	output, err := command.Output(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "input value", output)
}

func TestOutputErrorIncludesStandardError(t *testing.T) {
	_, err := shell("echo no such ref >&2; exit 3").Output(t.Context())
	assert.EqualError(t, err, "/bin/sh: exit status 3\nno such ref")
}

// onWrite is a writer that calls a function for each write.
type onWrite func()

func (f onWrite) Write(data []byte) (int, error) {
	f()
	return len(data), nil
}

func TestCancellingStopsTheCommandsChildren(t *testing.T) {
	entry := "TEST_CHILD=" + t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	// The child ignores SIGTERM, and prints a line once it is running.
	command := shell(`sh -c 'trap "" TERM; echo started; exec sleep 30 >&- 2>&-' & wait`, entry)
	_, err := command.Stream(ctx, onWrite(cancel))
	require.ErrorIs(t, err, context.Canceled)
	assert.Zero(t, CountWith(entry))
}

func TestWatchKillsMarkedProcessesOnlyIfNotDismissed(t *testing.T) {
	mark := newMark()
	child := exec.CommandContext(t.Context(), "/bin/sh", "-c", "echo; read -r line")
	child.Env = []string{mark}
	input, err := child.StdinPipe()
	require.NoError(t, err)
	defer input.Close()
	output, err := child.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())
	_, err = io.ReadFull(output, make([]byte, 1))
	require.NoError(t, err)

	require.NoError(t, Watch(strings.NewReader("done"), mark))
	assert.Equal(t, 1, CountWith(mark))

	require.NoError(t, Watch(strings.NewReader(""), mark))
	assert.EqualError(t, child.Wait(), "signal: killed")
}

func TestWatchRejectsAnEntryThatIsNotAMark(t *testing.T) {
	assert.ErrorContains(t, Watch(strings.NewReader("done"), "OTHER=value"), GuardCommand)
}

func TestLogLabelsCompleteLines(t *testing.T) {
	var out strings.Builder
	log := NewLog(&out, "ggml")
	for _, chunk := range []string{"first ", "line\n \n", "second line\nincomplete"} {
		_, err := io.WriteString(log, chunk)
		require.NoError(t, err)
	}
	assert.Equal(t, "[ggml] first line\n[ggml] second line\n", out.String())
}

func TestFindSaysHowToInstallAMissingProgram(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := Find("ninja")
	require.ErrorContains(t, err, "apt install ninja-build")
	_, err = Find("/missing/cc")
	assert.ErrorContains(t, err, "check its path")
}
