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

	"dagger/kiln/internal/e2e/testkit"
)

// backgroundProcess is a command that runs in its own process group, as a shell would start the command.
type backgroundProcess struct {
	*exec.Cmd
	logFile string
	ended   chan struct{}
}

func (c command) start(t testing.TB) backgroundProcess {
	t.Helper()
	r := backgroundProcess{c.exec(t), filepath.Join(t.TempDir(), "log"), make(chan struct{})}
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

func (r backgroundProcess) log(t testing.TB) string { return testkit.Read(t, r.logFile) }

// until waits for a condition. until returns false if the command ends first.
func (r backgroundProcess) until(condition func() bool) bool {
	for !condition() {
		select {
		case <-r.ended:
			return false
		case <-time.After(5 * time.Millisecond):
		}
	}
	return true
}

func (r backgroundProcess) await(t testing.TB, condition func() bool) {
	t.Helper()
	if !r.until(condition) {
		require.Fail(t, "the command ended too soon", r.log(t))
	}
}

// stop sends a signal to the command, or to its whole process group as a terminal does, and waits for the exit.
func (r backgroundProcess) stop(t testing.TB, signal syscall.Signal, group bool) {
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

// processesWith returns the ID and name of each process whose arguments or working directory contain text.
func processesWith(text string) map[int]string {
	found := map[int]string{}
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		args, _ := os.ReadFile(dir + "/cmdline")
		cwd, _ := os.Readlink(dir + "/cwd")
		name, _ := os.ReadFile(dir + "/comm")
		if strings.Contains(string(args)+cwd, text) {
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

// blockingHeader is a header file that is a named pipe. A compiler that includes the header blocks until it is stopped.
type blockingHeader string

func newBlockingHeader(t testing.TB, source, file string) blockingHeader {
	t.Helper()
	header := filepath.Join(t.TempDir(), "stall.h")
	require.NoError(t, syscall.Mkfifo(header, 0o644))
	appendTo(t, source, file, "#include \""+header+"\"")
	return blockingHeader(header)
}

// isOpen reports whether a compiler has opened the header. The compiler keeps waiting for the content.
func (s blockingHeader) isOpen(t testing.TB) bool {
	pipe, err := os.OpenFile(string(s), os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err == nil {
		t.Cleanup(func() { pipe.Close() })
	}
	return err == nil
}

func (s blockingHeader) unblock(t testing.TB) {
	t.Helper()
	require.NoError(t, os.Remove(string(s)))
	require.NoError(t, os.WriteFile(string(s), nil, 0o644))
}
