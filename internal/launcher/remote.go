package launcher

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"dagger/kiln/internal/ccache"
	"dagger/kiln/internal/proc"
)

// runCcache runs ccache. If a compile fails while a remote cache is in use, runCcache retries without the remote cache,
// because ccache treats some remote faults, such as a corrupt entry, as fatal errors.
func (c Config) runCcache(args, env []string) error {
	storage := os.Getenv(ccache.RemoteVariable)
	if storage != "" && !c.remoteDisabled() {
		output, err := c.runWithRemote(args, env, ccache.Patience(storage))
		if err == nil {
			_, err = os.Stderr.Write(output)
			return err
		}
	}
	return syscall.Exec(args[0], args, without(env, ccache.RemoteVariable, ccache.ReshareVariable))
}

// remoteDisabled reports whether an earlier compile found the remote cache too slow.
func (c Config) remoteDisabled() bool {
	_, err := os.Stat(c.SlowRemote)
	return err == nil
}

// runWithRemote runs ccache and returns its output. If ccache runs for patience with no compiler running, runWithRemote
// kills ccache and disables the remote cache for the rest of the build. ccache's timeouts are not enough, because they
// restart with every byte received.
func (c Config) runWithRemote(args, env []string, patience time.Duration) ([]byte, error) {
	mark := fmt.Sprint("KILN_COMPILE=", os.Getpid(), ".")
	var output bytes.Buffer
	command := exec.Command(args[0], args[1:]...)
	command.Env = append(slices.Clip(env), mark)
	command.Stdout = &output
	command.Stderr = &output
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
		// The compiler inherits the mark from ccache, so a second process means that the compiler is running.
		if proc.CountWith(mark) > 1 {
			lastBusy = time.Now()
		}
	}
	writeErr := os.WriteFile(c.SlowRemote, nil, 0o644)
	_ = command.Process.Kill() // ccache may have just exited
	err := <-ended
	if writeErr != nil {
		return nil, writeErr
	}
	return output.Bytes(), err
}
