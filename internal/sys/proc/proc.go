// Package proc runs external programs, and stops their child processes when a build is cancelled.
package proc

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/kballard/go-shellquote"
)

// Command is a program with its arguments. The arguments are never passed through a shell.
type Command struct {
	Args []string
	// Env is the complete environment. A nil Env inherits kiln's environment.
	Env   []string
	Stdin string
	// Dir is the working directory. Empty means kiln's working directory.
	Dir string
}

// String returns the command line, quoted for a POSIX shell.
func (c Command) String() string { return shellquote.Join(c.Args...) }

// Output runs the command and returns its trimmed standard output. If the command fails, the error includes the
// command's standard error.
func (c Command) Output(ctx context.Context) (string, error) {
	var stdout, stderr bytes.Buffer
	if err := c.run(ctx, &stdout, &stderr); err != nil {
		return "", fmt.Errorf("%s: %w\n%s", c.Args[0], err, strings.TrimSpace(stderr.String()))
	}
	return strings.TrimSpace(stdout.String()), nil
}

// Succeeds runs the command, drops its output, and reports whether its exit status is 0.
func (c Command) Succeeds(ctx context.Context) bool { return c.run(ctx, nil, nil) == nil }

// Stream runs the command and copies its standard output and standard error to log as they arrive. It also returns the
// combined output.
func (c Command) Stream(ctx context.Context, log io.Writer) (string, error) {
	var all bytes.Buffer
	both := io.MultiWriter(&all, log)
	err := c.run(ctx, both, both)
	return all.String(), err
}

func (c Command) run(ctx context.Context, stdout, stderr io.Writer) error {
	cmd := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	cmd.Env = c.Env
	cmd.Dir = c.Dir
	cmd.Stdout = stdout
	cmd.Stderr = stderr
	cmd.Stdin = strings.NewReader(c.Stdin)
	mark := newMark()
	cmd.Env = append(cmd.Environ(), mark)
	// Send SIGTERM before SIGKILL, so that git and the compilers can remove their temporary files.
	cmd.Cancel = func() error {
		signalMarked(mark, syscall.SIGTERM)
		return cmd.Process.Signal(syscall.SIGTERM)
	}
	cmd.WaitDelay = 10 * time.Second
	err := cmd.Run()
	if err != nil {
		killMarked(mark)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}
