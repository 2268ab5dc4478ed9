package nvcc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
)

// shell runs a plan's commands as nvcc would. Its methods may be called concurrently.
type shell struct {
	env []string
	// messages receives what the commands print, one whole command at a time.
	messages io.Writer
	mutex    sync.Mutex
}

// start asks nvcc for the plan of a command line, and returns it with a shell for its commands.
func start(args []string, messages io.Writer) (Plan, *shell, error) {
	output, err := exec.Command(args[0], slices.Concat(args[1:], []string{"--dryrun"})...).CombinedOutput()
	if err != nil {
		_, _ = messages.Write(output) // the exit status is reported in any case
		return Plan{}, nil, err
	}
	plan, err := ParsePlan(string(output))
	return plan, &shell{env: append(os.Environ(), plan.env...), messages: messages}, err
}

// run runs a line, and returns the messages that it printed. If stdout is nil, the standard output counts as messages.
func (s *shell) run(line string, stdout io.Writer) ([]byte, error) {
	var printed bytes.Buffer
	process := exec.Command("/bin/sh", "-c", line)
	process.Env, process.Stdout, process.Stderr = s.env, stdout, &printed
	if stdout == nil {
		process.Stdout = &printed
	}
	err := process.Run()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		if status := exit.Sys().(syscall.WaitStatus); status.Signaled() {
			c, _ := parseCommand(line) // the line has been read before
			fmt.Fprintf(&printed, "nvcc error   : '%s' died due to signal %d\n", c.program(), status.Signal())
		}
	}
	s.print(printed.Bytes())
	return printed.Bytes(), err
}

func (s *shell) print(messages []byte) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	_, _ = s.messages.Write(messages) // whoever reads them has gone if this fails
}

func (s *shell) runAll(commands []command) error {
	for _, c := range commands {
		if _, err := s.run(c.line, nil); err != nil {
			return err
		}
	}
	return nil
}
