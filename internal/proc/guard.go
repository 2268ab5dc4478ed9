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

// Ninja gives each compiler a process group of its own, and pip passes no signal on, so no one signal reaches all
// that a command started. They do all inherit its environment, and are found by a mark in that.
const markVariable = "KILN_STARTED_BY"

var (
	// ownMark starts the mark of every command of this process.
	ownMark  = markVariable + "=" + rand.Text() + "."
	commands atomic.Int64
)

func newMark() string { return fmt.Sprint(ownMark, commands.Add(1), ".") }

// signalMarked sends a signal to each process whose mark starts with that one, and reports whether there was any.
func signalMarked(mark string, signal syscall.Signal) (found bool) {
	for pid, environment := range environments {
		if slices.ContainsFunc(strings.Split(environment, "\x00"), func(entry string) bool { return strings.HasPrefix(entry, mark) }) {
			found = syscall.Kill(pid, signal) == nil || found
		}
	}
	return found
}

// CountWith counts the processes that have an entry in their environment.
func CountWith(entry string) (count int) {
	for _, environment := range environments {
		if slices.Contains(strings.Split(environment, "\x00"), entry) {
			count++
		}
	}
	return count
}

// killMarked looks again until none is left, since one may have started another meanwhile.
func killMarked(mark string) {
	for deadline := time.Now().Add(10 * time.Second); signalMarked(mark, syscall.SIGKILL) && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
}

// GuardCommand is the hidden command of kiln that Watch serves.
const GuardCommand = "guard"

// Guard starts a process that outlives this one if it is killed, and then kills what its commands left running.
// self is the path of this program. The returned function dismisses the guard.
func Guard(self string) (dismiss func(), err error) {
	// Under another name and in another session, it is spared by `pkill kiln` and by a kill of the process group.
	guard := &exec.Cmd{Path: anonymous(self), Args: []string{"watch", GuardCommand, ownMark}, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	pipe, err := guard.StdinPipe()
	if err != nil {
		return nil, err
	}
	return func() {
		// A guard that someone has killed is no failure of the build.
		_, _ = io.WriteString(pipe, "done")
		_, _ = pipe.Close(), guard.Wait()
	}, guard.Start()
}

// Watch waits for the pipe from Guard to close, which with nothing written to it means that its process was killed.
func Watch(pipe io.Reader, mark string) error {
	if !strings.HasPrefix(mark, markVariable+"=") {
		return errors.New(GuardCommand + " is for kiln's own builds")
	}
	said, err := io.ReadAll(pipe)
	if len(said) == 0 {
		killMarked(mark)
	}
	return err
}
