package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/testkit"
)

// running is a command in a process group of its own, as a shell would start it.
type running struct {
	*exec.Cmd
	logFile string
	ended   chan struct{}
}

func (c command) start(t testing.TB) running {
	t.Helper()
	r := running{c.exec(t), filepath.Join(t.TempDir(), "log"), make(chan struct{})}
	log, err := os.Create(r.logFile)
	require.NoError(t, err)
	defer log.Close()
	r.Stdout, r.Stderr, r.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
	require.NoError(t, r.Start())
	go func() {
		_ = r.Wait() // the tests read ProcessState
		close(r.ended)
	}()
	return r
}

func (r running) log(t testing.TB) string { return testkit.Read(t, r.logFile) }

// until waits for a condition, and reports false if the command ends first.
func (r running) until(condition func() bool) bool {
	for !condition() {
		select {
		case <-r.ended:
			return false
		case <-time.After(5 * time.Millisecond):
		}
	}
	return true
}

func (r running) await(t testing.TB, condition func() bool) {
	t.Helper()
	if !r.until(condition) {
		require.Fail(t, "the command ended too soon", r.log(t))
	}
}

// stop sends a signal to the command, or to its whole group as a terminal does, and waits for it to end.
func (r running) stop(t testing.TB, signal syscall.Signal, group bool) {
	t.Helper()
	pid := r.Process.Pid
	if group {
		pid = -pid
	}
	require.NoError(t, syscall.Kill(pid, signal))
	select {
	case <-r.ended:
	case <-time.After(30 * time.Second):
		require.Fail(t, "it goes on after "+signal.String(), r.log(t))
	}
}

// processesWith maps each process to its name, if the text is in its arguments or in the path of its working directory.
func processesWith(text string) map[int]string {
	found := map[int]string{}
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		args, _ := os.ReadFile(dir + "/cmdline")
		cwd, _ := os.Readlink(dir + "/cwd")
		if name, _ := os.ReadFile(dir + "/comm"); strings.Contains(string(args)+cwd, text) {
			pid, _ := strconv.Atoi(filepath.Base(dir))
			found[pid] = strings.TrimSpace(string(name))
		}
	}
	return found
}

func expectNoneRunning(t *testing.T, text string) {
	t.Helper()
	noneRunning := func(t *assert.CollectT) { assert.Empty(t, processesWith(text)) }
	assert.EventuallyWithT(t, noneRunning, 10*time.Second, 10*time.Millisecond)
}

// stall is a header that is a named pipe, so that a compiler which includes it runs until it is stopped.
type stall string

func newStall(t testing.TB, source, file string) stall {
	t.Helper()
	header := filepath.Join(t.TempDir(), "stall.h")
	require.NoError(t, syscall.Mkfifo(header, 0o644))
	appendTo(t, source, file, "#include \""+header+"\"")
	return stall(header)
}

// reached reports whether a compiler has opened the header, and keeps it waiting for the content.
func (s stall) reached(t testing.TB) bool {
	pipe, err := os.OpenFile(string(s), os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err == nil {
		t.Cleanup(func() { pipe.Close() })
	}
	return err == nil
}

func (s stall) lift(t testing.TB) {
	t.Helper()
	require.NoError(t, os.Remove(string(s)))
	require.NoError(t, os.WriteFile(string(s), nil, 0o644))
}
