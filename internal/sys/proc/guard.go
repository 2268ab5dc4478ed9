package proc

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// markVariable is the environment variable that marks every process that a command started. No single signal reaches
// all these processes: Ninja puts each compiler in its own process group, and pip does not forward signals. All of them
// do inherit the command's environment.
const markVariable = "KILN_STARTED_BY"

var (
	// markPrefix is the common prefix of the marks of all commands that this process runs.
	markPrefix   = markVariable + "=" + rand.Text() + "."
	commandCount atomic.Int64
)

func newMark() string { return fmt.Sprint(markPrefix, commandCount.Add(1), ".") }

// signalMarked signals each process whose mark starts with mark, and reports whether it signalled any process.
func signalMarked(mark string, signal syscall.Signal) bool {
	isMark := func(entry string) bool { return strings.HasPrefix(entry, mark) }
	signalled := false
	for pid, environment := range environments {
		if !slices.ContainsFunc(strings.Split(environment, "\x00"), isMark) {
			continue
		}
		if err := syscall.Kill(pid, signal); err == nil {
			signalled = true
		}
	}
	return signalled
}

// CountWith counts the processes whose environment contains entry, which has the form NAME=value.
func CountWith(entry string) (count int) {
	for _, environment := range environments {
		if slices.Contains(strings.Split(environment, "\x00"), entry) {
			count++
		}
	}
	return count
}

// killMarked kills the marked processes. It repeats until none is left, because a process may start a child just
// before it is killed.
func killMarked(mark string) {
	deadline := time.Now().Add(10 * time.Second)
	for signalMarked(mark, syscall.SIGKILL) && time.Now().Before(deadline) {
		time.Sleep(5 * time.Millisecond)
	}
}

// GuardCommand is the hidden kiln subcommand that calls Watch.
const GuardCommand = "guard"

// Guard starts a watchdog process. If this process is killed, the watchdog kills every process that this process's
// commands left running. self is the path of the kiln executable. The returned function stops the watchdog.
func Guard(self string) (dismiss func(), err error) {
	// A different name and a new session let the watchdog survive `pkill kiln` and a kill of the process group.
	guard := &exec.Cmd{
		Path:        anonymousPath(self),
		Args:        []string{"watch", GuardCommand, markPrefix},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	pipe, err := guard.StdinPipe()
	if err != nil {
		return nil, err
	}
	dismiss = func() {
		// Errors are ignored: the build has not failed just because someone killed the watchdog.
		_, _ = io.WriteString(pipe, "done")
		_ = pipe.Close()
		_ = guard.Wait()
	}
	return dismiss, guard.Start()
}

// Watch is the watchdog that Guard starts. It waits for the pipe to close. If nothing was written to the pipe, the
// parent process was killed, and Watch kills the marked processes.
func Watch(pipe io.Reader, mark string) error {
	if !strings.HasPrefix(mark, markVariable+"=") {
		return errors.New(GuardCommand + " is an internal command that only kiln's builds can run")
	}
	message, err := io.ReadAll(pipe)
	if len(message) == 0 {
		killMarked(mark)
	}
	return err
}
