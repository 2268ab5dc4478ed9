package launcher

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"dagger/kiln/internal/ccache"
	"dagger/kiln/internal/proc"
)

// handOver runs ccache. With a remote, a compile that fails gets a second try without it, since ccache takes some
// of a remote's faults, such as a garbled entry, for its own errors.
func (c Config) handOver(args, env []string) error {
	_, notGivenUp := os.Stat(c.SlowRemote)
	if storage := os.Getenv(ccache.RemoteVariable); storage != "" && notGivenUp != nil {
		output, err := c.runWithRemote(args, env, ccache.Patience(storage))
		if err == nil {
			_, err = os.Stderr.Write(output)
			return err
		}
	}
	return syscall.Exec(args[0], args, without(env, ccache.RemoteVariable, ccache.ReshareVariable))
}

// runWithRemote stops ccache, and gives up on the remote, once ccache has run for patience with no compiler running.
// ccache's own timeouts start anew with every byte that arrives.
func (c Config) runWithRemote(args, env []string, patience time.Duration) ([]byte, error) {
	mark := fmt.Sprint("KILN_COMPILE=", os.Getpid(), ".")
	var output bytes.Buffer
	command := exec.Command(args[0], args[1:]...)
	env = append(env, mark)
	command.Env, command.Stdout, command.Stderr = env, &output, &output
	if err := command.Start(); err != nil {
		return nil, err
	}
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	for lastBusy := time.Now(); time.Since(lastBusy) < patience; {
		select {
		case err := <-ended:
			return output.Bytes(), err
		case <-time.After(time.Second):
		}
		if proc.CountWith(mark) > 1 {
			lastBusy = time.Now()
		}
	}
	if err := os.WriteFile(c.SlowRemote, nil, 0o644); err != nil {
		return nil, errors.Join(err, command.Process.Kill(), <-ended)
	}
	_ = command.Process.Kill() // it may just have ended
	err := <-ended
	return output.Bytes(), err
}
