// Package proc runs the programs that kiln drives.
package proc

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/kballard/go-shellquote"
)

// Command is a program with its arguments. No shell ever sees them.
type Command struct {
	Args []string
	// Env is the whole environment; nil inherits kiln's own.
	Env   []string
	Stdin string
	// Dir is the working directory; empty is kiln's own.
	Dir string
}

// String quotes the command as a POSIX shell would need it.
func (c Command) String() string { return shellquote.Join(c.Args...) }

// Output runs the command and returns its standard output, trimmed. An error carries its standard error.
func (c Command) Output(ctx context.Context) (string, error) {
	var stdout, stderr bytes.Buffer
	if err := c.run(ctx, &stdout, &stderr); err != nil {
		return "", fmt.Errorf("%s: %w\n%s", c.Args[0], err, strings.TrimSpace(stderr.String()))
	}
	return strings.TrimSpace(stdout.String()), nil
}

// Stream runs the command, passes what it prints to log as it comes, and returns all of it.
func (c Command) Stream(ctx context.Context, log io.Writer) (string, error) {
	var all bytes.Buffer
	both := io.MultiWriter(&all, log)
	err := c.run(ctx, both, both)
	return all.String(), err
}

func (c Command) run(ctx context.Context, stdout, stderr io.Writer) error {
	cmd := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr = c.Env, c.Dir, stdout, stderr
	cmd.Stdin = strings.NewReader(c.Stdin)
	mark := newMark()
	cmd.Env = append(cmd.Environ(), mark)
	// SIGTERM comes first, so that git and the compilers can remove their files.
	cmd.Cancel = func() error {
		signalMarked(mark, syscall.SIGTERM)
		return cmd.Process.Signal(syscall.SIGTERM)
	}
	cmd.WaitDelay = 10 * time.Second
	err := cmd.Run()
	if err != nil {
		killMarked(mark)
	}
	return cmp.Or(ctx.Err(), err)
}
